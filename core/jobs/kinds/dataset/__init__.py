"""The `dataset` job: a user's own torch dataset under a real DataLoader.

The other modules here run in the user's own Python, which has torch but perhaps nothing else. They import
only the standard library, torch, and those parts of Fullbore that need no more: `errors`, `progress`,
`units`, `jobs.factory` and `jobs.loaders.step`.
"""

import importlib.util
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

from ....errors import FullboreError, mention
from ...factory import check_factory, split_factory
from ...loaders.spec import Epochs, StepMs
from ...options import option
from ...spec import JobSpec, check_readable

_SCRIPT = Path(__file__).with_name("enter.py")


class DatasetJob(JobSpec, frozen=True, kw_only=True, tag="dataset"):
    """Run your own torch dataset under a DataLoader, and check that workers do not corrupt it.

    The factory takes no arguments, and returns a dataset or a DataLoader. Of a DataLoader's settings only
    num_workers is changed.
    """

    title = "My torch dataset"
    min_workers = 0

    factory: Annotated[
        str,
        option(
            "A function that returns a dataset or a DataLoader.",
            positional=True,
            path="input",
            metavar="FILE.py:FACTORY",
            label="Script and function",
        ),
    ]
    python: Annotated[
        str | None,
        option(
            "The Python of your own environment, which needs torch but not Fullbore.",
            main=True,
            path="input",
            unset="Fullbore's own",
            label="Interpreter",
        ),
    ] = None
    step_ms: StepMs = 0
    epochs: Epochs = 1
    batch_size: Annotated[
        int, option("Samples in a batch, if the factory returns a dataset.", at_least=1)
    ] = 32
    audit_s: Annotated[
        float | None,
        option(
            "Seconds for the audit's reading in a single process. 0 turns the audit off.",
            at_least=0,
            unset="5, 1 when tuning, or 600 for a whole epoch",
        ),
    ] = None
    audit_epoch: Annotated[
        bool, option("Audit a whole epoch of any length, in up to three passes and 70 MB.")
    ] = False

    def check(self) -> None:
        if self.python is None:
            check_factory(self.factory)
            if importlib.util.find_spec("torch") is None:
                raise FullboreError(
                    f"torch is not installed beside Fullbore: give {mention('python')} with an environment "
                    "that has it.",
                    field="python",
                )
        else:
            # The file is not parsed here, because the other Python may know newer syntax.
            check_readable(split_factory(self.factory)[0], field="factory")
            self._interpreter()

    def program(self, *, workers: int, scratch: Path) -> list[str]:
        names = "factory", "step_ms", "epochs", "batch_size", "audit_s", "audit_epoch"
        settings = {name: getattr(self, name) for name in names}
        return [self._interpreter(), str(_SCRIPT), json.dumps({**settings, "workers": workers})]

    def _interpreter(self) -> str:
        """Links are not followed: a virtual environment's python is a link to one that lacks its packages."""
        if self.python is None:
            return sys.executable
        inside = [
            os.path.join(self.python, name) for name in ("bin/python", "Scripts/python.exe", "python.exe")
        ]
        for candidate in (self.python, *inside):
            if found := shutil.which(candidate):
                return os.path.abspath(found)
        raise FullboreError(f"{self.python} is neither a Python program nor an environment.", field="python")
