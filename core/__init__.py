"""Fullbore's public interface. Each name is imported on first use, so importing this package is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import progress as progress
    from .control import RunHandle as RunHandle
    from .control import run as run
    from .control import start as start
    from .control import tune as tune
    from .corpus import Corpus as Corpus
    from .errors import FullboreError as FullboreError
    from .jobs import job as job
    from .jobs.spec import JobSpec as JobSpec
    from .loaders import ChunkedDataset as ChunkedDataset
    from .loaders import IndexedRecords as IndexedRecords
    from .loaders import RetrievalSamples as RetrievalSamples
    from .machine import usable_cores as usable_cores
    from .parallel import parallel_for as parallel_for
    from .parallel import parallel_map as parallel_map
    from .parallel import parallel_reduce as parallel_reduce
    from .patching import patch_gensim as patch_gensim
    from .patching import unpatch_gensim as unpatch_gensim
    from .results import read_run as read_run
    from .results.result import RunResult as RunResult
    from .results.result import SweepResult as SweepResult
    from .runs.events import Finding as Finding
    from .runs.events import Place as Place
    from .training import Training as Training
    from .training import infer as infer
    from .training import train as train
    from .tuning.scaling_law import ScalingFit as ScalingFit
    from .tuning.scaling_law import fit_scaling as fit_scaling
    from .vectors.converting import convert as convert
    from .vectors.mapped import MappedVectors as MappedVectors
    from .vectors.opening import open_vectors as open_vectors

_HOMES = {
    "FullboreError": "errors",
    "usable_cores": "machine",
    "job": "jobs",
    "start": "control",
    "run": "control",
    "tune": "control",
    "read_run": "results",
    "fit_scaling": "tuning.scaling_law",
    "Corpus": "corpus",
    "train": "training",
    "infer": "training",
    "patch_gensim": "patching",
    "unpatch_gensim": "patching",
    "parallel_for": "parallel",
    "parallel_map": "parallel",
    "parallel_reduce": "parallel",
    "convert": "vectors.converting",
    "open_vectors": "vectors.opening",
    "ChunkedDataset": "loaders",
    "IndexedRecords": "loaders",
    "RetrievalSamples": "loaders",
    # What those return.
    "JobSpec": "jobs.spec",
    "RunHandle": "control",
    "RunResult": "results.result",
    "SweepResult": "results.result",
    "Finding": "runs.events",
    "Place": "runs.events",
    "ScalingFit": "tuning.scaling_law",
    "Training": "training",
    "MappedVectors": "vectors.mapped",
}

if not TYPE_CHECKING:  # or a type checker would take any misspelt name for one of these
    __all__ = ["progress", *_HOMES]

    def __getattr__(name: str) -> Any:
        if name == "progress":
            return import_module(".progress", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted(__all__)
