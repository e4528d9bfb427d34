"""The `chunks` job: streaming table files as shuffled batches."""

from pathlib import Path
from typing import Annotated, Literal

from ....files import expand_paths
from ...loaders.spec import LoaderJob
from ...options import option


class ChunksJob(LoaderJob, frozen=True, kw_only=True, tag="chunks"):
    """Stream parquet, Arrow, CSV or JSON Lines files as shuffled batches.

    Every row is counted as it arrives. With --step-ms, Tune finds the fewest workers that keep a training
    step of that length fed.
    """

    title = "Stream a dataset"

    paths: Annotated[
        tuple[str, ...],
        option(
            "Files, folders or globs.", positional=True, path="input", metavar="PATH...", label="Data files"
        ),
    ]
    reader: Annotated[
        Literal["batches", "rows"],
        option(
            "batches is ChunkedDataset. rows is the usual pandas iterrows loader.",
            main=True,
            is_mode=True,
            words={"batches": "ChunkedDataset", "rows": "pandas iterrows"},
        ),
    ] = "batches"
    columns: Annotated[
        tuple[str, ...],
        option("A column to read, in place of all.", flag="--column", is_column=True, main=True, unset="all"),
    ] = ()
    text_columns: Annotated[
        tuple[str, ...],
        option(
            "A column to read as text, whatever it looks like.",
            flag="--text-column",
            label="Columns of text",
            is_column=True,
            unset="detected",
        ),
    ] = ()
    shuffle: Annotated[bool, option("Shuffle the rows.")] = True
    memory_mb: Annotated[
        int, option("The memory budget of the batches reader.", at_least=1, label="Memory in MB")
    ] = 512

    def check(self) -> None:
        self.hints()
        expand_paths(self.paths, field="paths")

    def execute(self, *, workers: int, scratch: Path) -> None:
        from .streaming import stream

        stream(self, workers)
