"""The `convert` job: an embedding model into a form that opens at once."""

from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec

from ...progress import reporting
from ..options import option
from ..text_options import RowReadingJob


class ConvertJob(RowReadingJob, frozen=True, kw_only=True, tag="convert"):
    """Convert an embedding model, so that it opens at once and is shared between processes.

    It reads gensim saves, fastText's .bin, .ftz and .vec, word2vec and GloVe files, packed or not.
    """

    title = "Convert a model"
    has_steady_rate = False

    model: Annotated[str, option("The model's file.", positional=True, path="input")]
    output: Annotated[str, option("Where to write the converted model.", main=True, path="output")]
    to: Annotated[
        Literal["mapped", "gensim", "word2vec-text", "word2vec-binary"],
        option(
            "mapped is for open_vectors, gensim for stock gensim's load with mmap, and word2vec's "
            "formats for other programs.",
            main=True,
            label="Format",
            is_mode=True,
            words={"mapped": "Mapped, for Fullbore", "gensim": "For gensim"},
        ),
    ] = "mapped"

    def check(self) -> None:
        from ...vectors.converting import check_conversion
        from ...vectors.detection import model_path

        self.hints()
        check_conversion(model_path(self.model), Path(self.output), self.to)

    def for_trial(self, scratch: Path) -> Self:
        return msgspec.structs.replace(self, output=str(scratch / "model"))

    def execute(self, *, workers: int, scratch: Path) -> None:
        from ...vectors.converting import convert
        from ...vectors.sidecars import files_of_save

        path = convert(self.model, self.output, to=self.to, workers=workers, **self.hints())
        files = files_of_save(path) if self.to == "gensim" else [path]
        reporting.details(output=str(path), output_bytes=sum(file.stat().st_size for file in files))
