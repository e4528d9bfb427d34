"""What every kind of job has in common."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import msgspec

from ..errors import FullboreError
from ..limits import MAX_WORKERS
from ..machine.description import Machine
from .options import option, options_of

if TYPE_CHECKING:
    from ..corpus import Preview

_BLAS_VARIABLES = (
    *(f"{pool}_NUM_THREADS" for pool in ("OMP", "OPENBLAS", "MKL", "BLIS")),
    "VECLIB_MAXIMUM_THREADS",
)


class Setup(msgspec.Struct, frozen=True, kw_only=True):
    """What surrounds one execution of a job."""

    environment: dict[str, str]
    cores: int | None = None  # how many it is confined to
    prepare: list[str] | None = None  # a program to run first
    stdin: str | None = None
    stdout: str | None = None
    # Paths by their label, to compare between trials along with standard output. None compares nothing.
    outputs: dict[str, str] | None = None
    runs_whole: bool = False  # as a trial too
    patches_gensim: bool = False
    warning: str | None = None


class JobSpec(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    """A frozen description of a job, which round-trips through JSON.

    Its fields, annotated with `option`, become the flags of the command line and the rows of the window's
    form. Its docstring's first line is the help for the kind. Rules that tie fields together go in
    `__post_init__`, and raise `FullboreError`.
    """

    title: ClassVar[str]
    min_workers: ClassVar[int] = 1
    # Whether a tuning trial may be stopped once its rate is known. If not, each trial is timed whole.
    has_steady_rate: ClassVar[bool] = True
    tuning_notice: ClassVar[str] = ""  # what a user must know before a sweep starts

    workers: Annotated[
        int | None, option("Threads or processes to work with.", main=True, unset="usable cores")
    ] = None
    blas_threads: Annotated[
        int | None,
        option(
            "Threads for BLAS and OpenMP in each process.",
            unset="as they are",
            at_least=1,
            at_most=MAX_WORKERS,
        ),
    ] = None
    stacks: Annotated[
        bool,
        option(
            "Record where in its code the job is, with a few lines of source around the top places.",
            label="Record lines of code",
        ),
    ] = True

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @classmethod
    def accept_inputs(cls, inputs: Sequence[Any], options: dict[str, Any]) -> Sequence[Any]:
        """The inputs of `job()` as values for the positional fields. A kind may stage data in memory here."""
        return inputs

    def check(self) -> None:
        """Raise `FullboreError` for what would fail on this machine, like a missing file. Must be quick."""

    def check_portable(self) -> None:
        """Raise `FullboreError` if the job cannot be sent to another machine. Looks at no file."""

    def preview(self, *, documents: int = 5, words: int = 60) -> "Preview | None":
        """The start of the job's corpus as it will be read, or None for a kind of job that has none."""
        return None

    def resumed(self, folder: str | Path = ".") -> Self:
        """The job that goes on from where this one, run in `folder`, was stopped. Must be quick."""
        raise FullboreError(f"A {self.kind} job keeps no checkpoints, so it cannot be resumed: run it again.")

    def setting_named(self, name: str) -> str:
        """The setting that a sweep may vary under this name, which may be spelled as its flag is."""
        settable = [o for o in options_of(type(self)) if not (o.many or o.hints.positional or o.hints.path)]
        for field in settable:
            if field.name != "workers" and name in (field.name, field.flag.removeprefix("--")):
                return field.name
        raise FullboreError(f"This {self.kind} job has no setting {name!r} to vary.", field="vary")

    def changes_for(self, setting: str, value: str) -> dict[str, Any]:
        """The changes to this spec that give `setting` a value."""
        return {setting: next(o for o in options_of(type(self)) if o.name == setting).accept(value)}

    def environment(self, workers: int) -> dict[str, str]:
        """Variables to set for the job's process."""
        return dict.fromkeys(_BLAS_VARIABLES if self.blas_threads else (), str(self.blas_threads))

    def setup(self, *, workers: int, scratch: Path, is_trial: bool) -> Setup:
        return Setup(environment=self.environment(workers))

    def without_fullbore(self, workers: int, machine: Machine) -> str | None:
        """How to run the job with this count from a shell, if it is the user's own program."""
        return None

    def printed_progress_pattern(self) -> str | None:
        """A regular expression for progress in the job's output, in place of tqdm's and gensim's lines."""
        return None

    def for_trial(self, scratch: Path) -> Self:
        """This job as a tuning trial, which writes nothing outside `scratch` and the cache."""
        return self

    def program(self, *, workers: int, scratch: Path) -> list[str] | None:
        """The program to start, for a job that does not `execute` in Fullbore's own interpreter."""
        return None

    def execute(self, *, workers: int, scratch: Path) -> None:
        """Do the job, in a fresh process. `scratch` is an empty folder that is removed afterwards."""
        raise NotImplementedError


def check_readable(path: str | Path, *, field: str) -> None:
    """Refuse an input that is not a regular file that can be read."""
    try:
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode):
            what = "a folder" if stat.S_ISDIR(mode) else "a pipe or a device"
            raise FullboreError(f"{path} is {what}, not a file.", field=field)
        open(path, "rb").close()
    except FileNotFoundError:
        raise FullboreError(f"The file {path} does not exist.", field=field) from None
    except OSError as error:
        raise FullboreError(f"Cannot read {path}: {error.strerror}.", field=field) from error
