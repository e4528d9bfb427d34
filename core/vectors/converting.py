"""Converting a model: to a file that the user names, or to a cached copy."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, Literal

from ..errors import FullboreError
from ..intake import check_encoding, open_binary
from ..machine import usable_cores
from ..progress import reporting
from ..storage.atomic import check_writable, replacing
from ..storage.cache import Cache, Entry, fingerprint
from ..units import size
from .detection import Format, detect_format
from .gensim_format import read_gensim, write_model
from .gensim_saving import check_gensim_name, save_for_gensim, writing
from .layout import VERSION, MappedFile, map_file
from .mapped import MappedVectors
from .meter import metering
from .opening import model_path
from .sidecars import files_of_save
from .writer import Writer

Target = Literal["mapped", "gensim"]

_CACHED_NAME = "model.fbv"


def convert(
    source: Any,
    path: str | os.PathLike[str],
    *,
    to: Target = "mapped",
    encoding: str | None = None,
    workers: int | None = None,
) -> Path:
    """Write a model, given as a path or in memory, to `path`, which changes only once the result is whole.

    `mapped` is for `open_vectors`. `gensim` is a save that stock gensim loads with `mmap="r"` and no
    recomputing: a whole gensim model stays whole, and anything else becomes keyed vectors.
    """
    path = Path(os.path.expanduser(path))
    source = source.path if isinstance(source, MappedVectors) else source
    if isinstance(source, str | os.PathLike):
        source = model_path(source)
    elif not hasattr(getattr(source, "wv", source), "index_to_key"):
        raise FullboreError(f"Give a path or a gensim model to convert, not {source!r:.60}.", field="model")
    check_conversion(source, path, to, encoding)
    threads = _threads(workers)
    with writing(path), reporting.phase("reading"):
        if to == "gensim":
            _write_gensim(source, path, encoding, threads)
        else:
            with replacing(path) as draft:
                _report(_write_mapped(source, draft, encoding, threads, "converting"), source)
                reporting.phase("saving")
    return path


def check_conversion(source: Any, path: Path, to: str, encoding: str | None) -> None:
    """Refuse quickly what `convert` could not do."""
    if to not in ("mapped", "gensim"):
        raise FullboreError(f"A model converts to mapped or gensim, not {to!r:.40}.", field="to")
    check_encoding(encoding)
    check_writable(path, field="output")
    if to == "gensim":
        check_gensim_name(path)
    if isinstance(source, Path):
        detect_format(source)
        if path.exists() and any(file.exists() and path.samefile(file) for file in files_of_save(source)):
            raise FullboreError(f"The output {path} is the model itself: name another file.", field="output")


def cached_copy(
    source: Path, *, cache_dir: str | os.PathLike[str] | None, encoding: str | None, workers: int | None
) -> tuple[MappedFile, Entry]:
    """The mapped copy of a file, made now if there is none of the file as it is."""
    check_encoding(encoding)
    threads = _threads(workers)
    cache = Cache(None if cache_dir is None else os.path.expanduser(cache_dir))

    def build(folder: Path) -> None:
        with reporting.phase("reading"):
            _write_mapped(source, folder / _CACHED_NAME, encoding, threads, "staging")

    with writing(cache.root):
        entry = cache.fetch("vectors", build, sources=_files_of(source), key=[VERSION, encoding])
    try:
        file = map_file(entry.path / _CACHED_NAME)
    except (OSError, FullboreError) as error:
        raise FullboreError(f"The cached copy of {source} is damaged: remove {entry.path}.") from error
    what = "Using the mapped copy of" if entry.reused else "Made a mapped copy of"
    # Outside a run only warnings are shown, and a new file of gigabytes should not go unmentioned.
    is_news = not entry.reused and not reporting.in_run()
    reporting.note(f"{what} {source}: {size(entry.size_bytes)} in {file.path}.", warning=is_news)
    _announce(file, source)
    return file, entry


def _threads(workers: int | None) -> int:
    if workers is not None and not (isinstance(workers, int) and workers >= 1):
        raise FullboreError(f"Workers must be at least 1, not {workers!r:.40}.", field="workers")
    return workers or usable_cores()


def _files_of(source: Path) -> list[Path]:
    return files_of_save(source) if detect_format(source) == Format.GENSIM else [source]


def _write_mapped(source: Any, path: Path, encoding: str | None, workers: int, phase: str) -> MappedFile:
    files = _files_of(source) if isinstance(source, Path) else []
    before = fingerprint(files)
    found = detect_format(source) if files else None
    with path.open("w+b") as file, metering(phase) as meter:
        if found == Format.MAPPED:
            with open_binary(source) as original:
                shutil.copyfileobj(original, file, 1 << 20)
        else:
            with contextlib.closing(Writer(file, meter, workers)) as writer:
                _read(source, found, writer, encoding, path.parent)
                writer.finish()
    if fingerprint(files) != before:
        raise FullboreError(f"{source} changed while it was being read: try again once it is whole.")
    return map_file(path, shown_as=source if files else path)


def _read(source: Any, found: Format | None, writer: Writer, encoding: str | None, scratch: Path) -> None:
    """A reader is imported only when it is needed, as some load numba."""
    if found is None:
        write_model(source, writer, "The model")
    elif found == Format.GENSIM:
        read_gensim(source, writer, scratch)
    elif found == Format.FACEBOOK:
        from .facebook_format import read_facebook

        read_facebook(source, writer, encoding, scratch)
    elif found == Format.BINARY:
        from .binary_format import read_binary

        read_binary(source, writer, encoding)
    else:
        from .text_format import read_text

        read_text(source, writer, encoding)


def _write_gensim(source: Any, path: Path, encoding: str | None, workers: int) -> None:
    from .gensim_loading import TooOldError, load_gensim

    model = source
    # Scratch files go beside the output, as the system's temporary folder may be in memory.
    with contextlib.ExitStack() as cleanup:
        if isinstance(source, Path) and detect_format(source) == Format.GENSIM:
            reporting.phase("converting")
            try:
                model = load_gensim(source, workers=workers, scratch=path.parent)
            except TooOldError as error:
                reporting.note(f"{error} Only its word vectors are saved.", warning=True)
        if isinstance(model, Path):
            folder = cleanup.enter_context(
                tempfile.TemporaryDirectory(
                    prefix=f".{path.name[:100]}.", dir=path.parent, ignore_cleanup_errors=True
                )
            )
            file = _write_mapped(source, Path(folder, _CACHED_NAME), encoding, workers, "converting")
            _report(file, source)
            if "documents" in file.tables and detect_format(source) == Format.MAPPED:
                reporting.note(
                    "Keyed vectors have no room for the document vectors, which are left out.", warning=True
                )
            model = MappedVectors(file).to_gensim()
        reporting.phase("saving")
        save_for_gensim(model, path)


def _announce(file: MappedFile, source: Any) -> None:
    for warning in file.warnings:
        reporting.note(f"{source}: {warning}" if isinstance(source, Path) else warning, warning=True)


def _report(file: MappedFile, source: Any) -> None:
    _announce(file, source)
    rows = {name: len(table.keys) for name, table in file.tables.items()}
    reporting.details(**rows, vector_size=file.tables["words"].vectors.shape[1])
