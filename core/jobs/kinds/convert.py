"""The `convert` job: an embedding model into a form that opens at once."""

from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec

from ...progress import reporting
from ..options import option
from ..spec import check_readable
from ..text_options import RowReadingJob


class ConvertJob(RowReadingJob, frozen=True, kw_only=True, tag="convert"):
    """Convert an embedding model, so that it opens at once and is shared between processes.

    It reads gensim saves, fastText .bin and .vec, word2vec text and binary, and GloVe, compressed or not.
    """

    title = "Convert a model"
    has_steady_rate = False

    model: Annotated[str, option("The model's file.", positional=True, path="input")]
    output: Annotated[str, option("Where to write the converted model.", main=True, path="output")]
    to: Annotated[
        Literal["mapped", "gensim"],
        option("mapped is for open_vectors, and gensim for stock gensim's load with mmap.", main=True),
    ] = "mapped"

    def check(self) -> None:
        from ...vectors.converting import check_conversion

        check_readable(self.model, field="model")
        self.hints()
        check_conversion(Path(self.model), Path(self.output), self.to)

    def for_trial(self, scratch: Path) -> Self:
        return msgspec.structs.replace(self, output=str(scratch / "model"))

    def execute(self, *, workers: int, scratch: Path) -> None:
        from ...vectors.converting import convert
        from ...vectors.sidecars import files_of_save

        path = convert(self.model, self.output, to=self.to, workers=workers, **self.hints())
        files = files_of_save(path) if self.to == "gensim" else [path]
        reporting.details(output=str(path), output_bytes=sum(file.stat().st_size for file in files))
