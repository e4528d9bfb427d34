"""The options that the jobs which feed a training step share."""

from typing import Annotated

from ..options import option
from ..text_options import RowReadingJob

StepMs = Annotated[
    float,
    option(
        "Milliseconds of a simulated training step after each batch.", main=True, at_least=0, at_most=600_000
    ),
]
Epochs = Annotated[int, option("Passes over the data.", at_least=1)]


class LoaderJob(RowReadingJob, frozen=True, kw_only=True):
    batch_size: Annotated[int, option("Rows in a batch.", main=True, at_least=1)] = 256
    step_ms: StepMs = 0
    epochs: Epochs = 1
    seed: Annotated[int, option("Decides the order.", at_least=0)] = 0
