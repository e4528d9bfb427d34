"""A job as the window was asked for it: what to run, how, and where."""

import os
from pathlib import Path
from typing import Any, Self

import msgspec

from ...core import control
from ...core.errors import FullboreError
from ...core.jobs.catalogue import spec_from
from ...core.jobs.command_line import command_line, join_words
from ...core.jobs.options import options_of
from ...core.jobs.spec import JobSpec
from ...core.jobs.sweep_options import SweepOptions, sweep_of, sweep_options_from
from ...core.results.history import job_summary
from ...core.runs.events import Header, Sweep


class Order(msgspec.Struct, frozen=True, kw_only=True):
    spec: dict[str, Any]
    sweep: dict[str, Any] | None = None  # the values of `SweepOptions`; None for a plain run
    host: str | None = None
    folder: str | None = None  # None is the window's own, or the host's usual one
    resumes: str | None = None  # the run file to go on with

    @classmethod
    def repeating(cls, header: Header, changes: dict[str, Any] | None = None) -> Self:
        """A recorded run or sweep again. With `changes` it is one plain run that way."""
        if header.spec.get("kind") == "watch":
            raise FullboreError("That process was only watched, so Fullbore cannot run it again.")
        sweep = _options_of(header.sweep) if header.sweep and changes is None else None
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
        is_sweep = self.sweep is not None
        spec = spec_from(self.spec | ({"workers": None} if is_sweep else {}), elsewhere=bool(self.host))
        words = ["fullbore", "tune" if is_sweep else "run", spec.kind]
        if self.host:
            words += ["--host", self._host_and_folder()]
        options = sweep_options_from(self.sweep or {})
        for option in options_of(SweepOptions):
            if (value := getattr(options, option.name)) != option.default:
                text = ",".join(map(str, value)) if option.many else str(value)
                words += [option.flag] if option.scalar is bool else [option.flag, text]
        return join_words(words) + command_line(spec).removeprefix(f"fullbore run {spec.kind}")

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
            return control.resume(self.resumes, budget_s=(self.sweep or {}).get("budget_s")).run_file
        place = {"host": self.host, "folder": self._other_folder()}
        if self.sweep is None:
            return control.start(self._job(), **place).run_file
        return control.start_sweep(self._job(), sweep_options_from(self.sweep), **place).run_file

    def _job(self) -> JobSpec:
        return spec_from(self.spec, elsewhere=self.host is not None)

    def _other_folder(self) -> str | None:
        if self.host or self.folder is None:
            return self.folder
        if not os.path.isdir(self.folder):
            raise FullboreError(f"The folder {self.folder} does not exist.", field="folder")
        return None if os.path.samefile(self.folder, os.curdir) else self.folder

    def _host_and_folder(self) -> str:
        host = str(self.host)
        return host if not self.folder or ":" in host else f"{host}:{self.folder}"


def _options_of(sweep: Sweep) -> dict[str, Any]:
    return {
        "counts": list(sweep.workers) or None,
        "budget_s": sweep.budget_s,
        "vary": sweep.setting and f"{sweep.setting}={','.join(sweep.values)}",
        "phase": sweep.phase,
        "whole": sweep.whole,
    }
