"""A job as the window was asked for it: what to run, how, and where."""

import os
from pathlib import Path
from typing import Any, Self

import msgspec

from ..errors import FullboreError
from ..jobs.catalogue import spec_from
from ..jobs.spec import JobSpec
from ..jobs.sweep_options import sweep_of, sweep_options_from
from ..machine.description import thread_settings
from ..results.history import job_summary
from ..results.repeat import job_command, sweep_values
from ..results.wording import PATCH_GENSIM
from ..runs.events import Header
from . import starting
from .inputs import import_readers


class Order(msgspec.Struct, frozen=True, kw_only=True):
    spec: dict[str, Any]
    sweep: dict[str, Any] | None = None  # the values of `SweepOptions`; None for a plain run
    host: str | None = None
    folder: str | None = None  # None is the window's own, or the host's usual one
    resumes: str | None = None  # the run file to go on with

    @classmethod
    def repeating(cls, header: Header, changes: dict[str, Any] | None = None) -> Self:
        """A recorded run or sweep again. With `changes` it is one plain run that way.

        A sweep that is to be patched stays a sweep, so that the two can be compared.
        """
        if header.is_watch:
            raise FullboreError("That process was only watched, so Fullbore cannot run it again.")
        sweep = sweep_values(header.sweep) if header.sweep and changes in (None, PATCH_GENSIM) else None
        is_there = header.host is not None or os.path.isdir(header.folder)
        folder = header.folder if is_there else None
        spec = {name: value for name, value in header.spec.items() if name != "resume"}
        return cls(spec=spec | (changes or {}), sweep=sweep, host=header.host, folder=folder)

    @classmethod
    def resuming(cls, header: Header, run_file: Path, budget_s: float | None = None) -> Self:
        """A sweep gets its own budget again, unless `budget_s` is another."""
        order = cls.repeating(header, None if header.sweep else {"resume": True})
        sweep = order.sweep and order.sweep | {"budget_s": budget_s or order.sweep["budget_s"]}
        return msgspec.structs.replace(order, sweep=sweep, resumes=str(run_file))

    @property
    def summary(self) -> str:
        job = job_summary(self.spec, is_sweep=self.sweep is not None)
        workers = self.spec.get("workers") if self.sweep is None else None
        parts = ["resume" if self.resumes else "", job, "" if workers is None else f"with workers {workers}"]
        return " ".join(filter(None, [*parts, f"on {self.host}" if self.host else ""]))

    def command(self) -> str:
        """The same for a terminal that stands in the job's folder."""
        host = self.host
        if host and self.folder and ":" not in host:
            host = f"{host}:{self.folder}"
        return job_command(self.spec, self.sweep, host, elsewhere=bool(host))

    def differences_from(self, header: Header) -> list[str]:
        """What will not be as it was in the run that this repeats."""
        if header.host:
            return []
        found = [] if self.folder else [f"Its own folder, {header.folder}, is not on this machine."]
        if header.thread_settings != thread_settings():
            before, now = (
                " ".join(f"{name}={value}" for name, value in settings.items()) or "no thread variables"
                for settings in (header.thread_settings, thread_settings())
            )
            found.append(f"It ran with {before}, and this window has {now}.")
        return found

    def check(self) -> None:
        """Refuse what can be seen to be wrong from here, before the job's turn has come."""
        spec = self._job()
        if self.resumes or self.host or self._other_folder():
            return
        if self.sweep is None:
            spec.check()
        else:
            sweep_of(spec, sweep_options_from(self.sweep))

    def start(self) -> Path:
        """Returns the run file. Takes seconds if the job is for another machine."""
        if self.resumes:
            return starting.resume(self.resumes, budget_s=(self.sweep or {}).get("budget_s")).run_file
        place = {"host": self.host, "folder": self._other_folder()}
        if self.sweep is None:
            return starting.start(self._job(), **place).run_file
        return starting.start_sweep(self._job(), sweep_options_from(self.sweep), **place).run_file

    def _job(self) -> JobSpec:
        if self.spec.get("kind") != "command":
            import_readers()
        return spec_from(self.spec, elsewhere=self.host is not None)

    def _other_folder(self) -> str | None:
        if self.host or self.folder is None:
            return self.folder
        if not os.path.isdir(self.folder):
            raise FullboreError(f"The folder {self.folder} does not exist.", field="folder")
        return None if os.path.samefile(self.folder, os.curdir) else self.folder
