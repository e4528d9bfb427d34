"""The `load` job: several processes open one model and answer queries, as a server's would."""

from pathlib import Path
from typing import Annotated, Literal

from ....errors import FullboreError, mention
from ...options import option
from ...text_options import RowReadingJob


class LoadJob(RowReadingJob, frozen=True, kw_only=True, tag="load"):
    """Open an embedding model in several processes, and see how long it takes and what each one costs.

    Each process opens the model, looks up a word, and answers its share of the similarity searches.
    """

    title = "Load a model"
    has_steady_rate = False

    model: Annotated[str, option("The model's file.", positional=True, path="input")]
    method: Annotated[
        Literal["mapped", "gensim", "gensim-mmap"],
        option(
            "Open it with Fullbore, with gensim, or with gensim's mmap option.",
            main=True,
            is_mode=True,
            words={"mapped": "Fullbore, mapped", "gensim": "gensim", "gensim-mmap": "gensim with mmap"},
        ),
    ] = "mapped"
    queries: Annotated[int, option("Similarity searches, over all processes.", at_least=0)] = 1000

    def check(self) -> None:
        from ....files import compression_of
        from ....vectors.archives import member_at
        from ....vectors.detection import Format, detect_format, model_path

        self.hints()
        for name in ("delimiter", "decimal", "header_lines"):
            if self.method != "mapped" and getattr(self, name) is not None:
                raise FullboreError(
                    f"gensim has no such option as {mention(name)}: use {mention('method', 'mapped')}.",
                    field=name,
                )
        path = model_path(self.model)
        found = detect_format(path)
        if self.method != "mapped" and found == Format.MAPPED:
            raise FullboreError(
                f"gensim cannot open {path}, which is in Fullbore's mapped format.", field="method"
            )
        if self.method != "mapped" and member_at(path):
            raise FullboreError(f"gensim cannot open {path}, as it reads no zip archive.", field="method")
        if self.method == "gensim-mmap" and (found != Format.GENSIM or compression_of(path)):
            raise FullboreError(
                f"gensim maps only its own uncompressed saves: convert {path} with "
                f"{mention('to', 'gensim')} first.",
                field="method",
            )

    def execute(self, *, workers: int, scratch: Path) -> None:
        from .serving import serve

        serve(
            Path(self.model),
            self.method,
            self.hints(),
            processes=workers,
            queries=self.queries,
            threads=self.blas_threads,
        )
