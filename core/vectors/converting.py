"""Converting a model: to a file that the user names, or to a cached copy."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args

from ..errors import FullboreError
from ..files.hints import Hints, checked_hints
from ..limits import check_workers
from ..progress import reporting
from ..progress.bar import progress_bar
from ..storage.atomic import check_writable, replacing, scratch_beside, writing
from ..storage.cache import Cache
from ..storage.changes import unchanging
from ..units import size
from .archives import extracted, member_at, needs_extracting
from .detection import Format, detect_format, model_in_archive, model_path
from .gensim_format import read_gensim, write_model
from .gensim_saving import check_gensim_name, save_for_gensim
from .layout import VERSION, MappedFile
from .mapped import MappedVectors
from .meter import Meter
from .sidecars import files_of_save
from .word2vec_saving import check_word2vec_name, save_word2vec
from .writer import Writer

Target = Literal["mapped", "gensim", "word2vec-text", "word2vec-binary"]

_CACHED_NAME = "model.fbv"


def convert(
    source: Any,
    path: str | os.PathLike[str],
    *,
    to: Target = "mapped",
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header_lines: int | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Path:
    """Write a model, given as a path or in memory, to `path`, which changes only once the result is whole.

    `mapped` is for `open_vectors`. `gensim` is a save that stock gensim loads with `mmap="r"` and no
    recomputing: a whole gensim model stays whole, and anything else becomes keyed vectors. word2vec's two
    formats hold the words' vectors alone. The other options are those of `open_vectors`.
    """
    path = Path(os.path.expanduser(path))
    opened = source if isinstance(source, MappedVectors) else None
    source = source if opened is None else opened.path
    if isinstance(source, str | os.PathLike):
        source = model_path(source)
    elif not hasattr(getattr(source, "wv", source), "index_to_key"):
        raise FullboreError(f"Give a path or a gensim model to convert, not {source!r:.60}.", field="model")
    hints = checked_hints(encoding=encoding, delimiter=delimiter, decimal=decimal, header_lines=header_lines)
    check_conversion(source, path, to)
    threads = check_workers(workers)
    with progress_bar(progress), writing(path), reporting.phase("reading"):
        if to == "gensim":
            _write_gensim(source, path, hints, threads)
        elif to == "mapped":
            with replacing(path) as draft:
                _report(_write_mapped(source, draft, hints, threads, "converting"), source)
                reporting.phase("saving")
        elif opened is not None:  # it may be a model's documents
            save_word2vec(opened, path, binary=to == "word2vec-binary", workers=threads)
        else:
            with _mapped_beside(path, source, hints, threads) as vectors:
                for lost, attribute in (("document vectors", "dv"), ("n-grams", "bucket")):
                    if hasattr(vectors, attribute):
                        reporting.note(
                            f"word2vec's formats have no room for the {lost}, which are left out.",
                            warning=True,
                        )
                save_word2vec(vectors, path, binary=to == "word2vec-binary", workers=threads)
    return path


def check_conversion(source: Any, path: Path, to: str) -> None:
    """Refuse quickly what `convert` could not do."""
    if to not in get_args(Target):
        raise FullboreError(
            f"A model converts to mapped or gensim, or to word2vec-text or word2vec-binary, not {to!r:.40}.",
            field="to",
        )
    check_writable(path, field="output")
    if to == "gensim":
        check_gensim_name(path)
    elif to != "mapped":
        check_word2vec_name(path)
    if isinstance(source, Path):
        detect_format(source)
        if path.exists() and any(file.exists() and path.samefile(file) for file in _files_of(source)):
            raise FullboreError(f"The output {path} is the model itself: name another file.", field="output")


def cached_copy(
    name: str | os.PathLike[str],
    *,
    cache_dir: str | os.PathLike[str] | None,
    hints: Hints,
    workers: int | None,
) -> MappedFile:
    """The mapped copy of a file, made now if there is none of the file as it is."""
    source, threads = model_path(name), check_workers(workers)
    cache = Cache(None if cache_dir is None else os.path.expanduser(cache_dir))

    def build(folder: Path) -> None:
        with reporting.phase("reading"):
            _write_mapped(source, folder / _CACHED_NAME, hints, threads, "staging")

    with writing(cache.root):
        member = member_at(source)
        key = [VERSION, hints, member and member.name]
        entry = cache.fetch("vectors", build, sources=_files_of(source), key=key)
    try:
        file = MappedFile(entry.path / _CACHED_NAME, cache_entry=entry)
    except (OSError, FullboreError) as error:
        raise FullboreError(f"The cached copy of {source} is damaged: remove {entry.path}.") from error
    what = "Using the mapped copy of" if entry.reused else "Made a mapped copy of"
    # Outside a run only warnings are shown, and a new file of gigabytes should not go unmentioned.
    is_news = not entry.reused and not reporting.in_run()
    reporting.note(f"{what} {source}: {size(entry.size_bytes)} in {file.path}.", warning=is_news)
    _announce(file, source)
    return file


def _files_of(source: Path) -> list[Path]:
    if member := member_at(source):
        return [member.archive]
    return files_of_save(source) if detect_format(source) == Format.GENSIM else [source]


def _write_mapped(source: Any, path: Path, hints: Hints, workers: int, phase: str) -> MappedFile:
    files = _files_of(source) if isinstance(source, Path) else []
    with (
        unchanging(files, mapped=True) as check,
        _as_file(source, path.parent) as readable,
        path.open("w+b") as file,
        contextlib.closing(Writer(file, Meter(phase, check), workers)) as writer,
    ):
        _read(readable, writer, hints, path.parent)
        writer.finish()
    return MappedFile(path, shown_as=source if files else path)


def _as_file(source: Any, scratch: Path) -> contextlib.AbstractContextManager[Any]:
    """The source itself, or a copy of it if it lies in an archive that cannot be read as one stream."""
    member = model_in_archive(source) if isinstance(source, Path) and needs_extracting(source) else None
    return extracted(member, scratch) if member else contextlib.nullcontext(source)


def _read(source: Any, writer: Writer, hints: Hints, scratch: Path) -> None:
    """A reader is imported only when it is needed, as some load numba."""
    found = detect_format(source) if isinstance(source, Path) else None
    if found is None:
        write_model(source, writer, "The model")
    elif found == Format.MAPPED:
        writer.copy_mapped(source)
    elif found == Format.GENSIM:
        read_gensim(source, writer, scratch)
    elif found == Format.FACEBOOK:
        from .facebook_format import read_facebook

        read_facebook(source, writer, hints.encoding, scratch)
    elif found == Format.BINARY:
        from .binary_format import read_binary

        read_binary(source, writer, hints.encoding)
    else:
        from .text_format import read_text

        read_text(source, writer, hints)


def _write_gensim(source: Any, path: Path, hints: Hints, workers: int) -> None:
    from .gensim_loading import TooOldError, load_gensim

    model, check = source, None
    with contextlib.ExitStack() as cleanup:
        if isinstance(source, Path) and detect_format(source) == Format.GENSIM:
            reporting.phase("converting")
            check = cleanup.enter_context(unchanging(_files_of(source), mapped=True))
            scratch = cleanup.enter_context(scratch_beside(path))
            readable = cleanup.enter_context(_as_file(source, scratch))
            try:
                model = load_gensim(readable, workers=workers, scratch=scratch)
            except TooOldError as error:
                reporting.note(f"{error} Only its word vectors are saved.", warning=True)
        if isinstance(model, Path):
            vectors = cleanup.enter_context(_mapped_beside(path, source, hints, workers))
            if hasattr(vectors, "dv") and detect_format(source) == Format.MAPPED:
                reporting.note(
                    "Keyed vectors have no room for the document vectors, which are left out.", warning=True
                )
            model = vectors.to_gensim()
        reporting.phase("saving")
        save_for_gensim(model, path, check=check)


@contextlib.contextmanager
def _mapped_beside(output: Path, source: Any, hints: Hints, workers: int) -> Iterator[MappedVectors]:
    """A passing mapped copy. It is not in the system's temporary folder, as that may be in memory."""
    with scratch_beside(output) as folder:
        file = _write_mapped(source, folder / _CACHED_NAME, hints, workers, "converting")
        _report(file, source)
        with MappedVectors(file) as vectors:
            yield vectors


def _announce(file: MappedFile, source: Any) -> None:
    for warning in file.warnings:
        reporting.note(f"{source}: {warning}" if isinstance(source, Path) else warning, warning=True)


def _report(file: MappedFile, source: Any) -> None:
    _announce(file, source)
    rows = {name: len(table.keys) for name, table in file.tables.items()}
    reporting.details(**rows, vector_size=file.tables["words"].vectors.shape[1])
