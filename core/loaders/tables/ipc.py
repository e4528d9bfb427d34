"""Arrow files (Feather) and Arrow streams, which is what Hugging Face `datasets` stores."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from ...errors import FullboreError
from ...storage.changes import unchanging
from .files import UNREADABLE, Request, Survey, TableFile, check_nesting, copy_rows, one_line, plain_type

_FILE_MAGIC = b"ARROW1"
_STREAM_END = b"\xff" * 4 + bytes(4)


class ArrowFile(TableFile):
    segment_noun = "record batch"

    @staticmethod
    def scan(path: Path, request: Request) -> Survey:
        survey = Survey()
        try:
            with unchanging([path], mapped=True) as check, pa.memory_map(str(path)) as file:
                reader = _open(file)
                check_nesting(reader.schema, path)
                chosen = request.choose(reader.schema.names, path)
                stored = pa.schema([(name, reader.schema.types[index]) for name, index in chosen.items()])
                schema = pa.schema([(field.name, plain_type(field.type)) for field in stored])
                survey.positions = list(chosen.values())
                survey.offsets.append(file.tell())
                for batch in _batches(reader):
                    check()
                    batch.validate(full=True)
                    survey.add(
                        pa.table(batch.select(survey.positions).columns, names=schema.names).cast(schema)
                    )
                    survey.offsets.append(file.tell())
                if isinstance(reader, pa.ipc.RecordBatchStreamReader):
                    _check_end(file, path, survey)
        except UNREADABLE as error:
            raise FullboreError(
                f"{path} is a damaged Arrow file: it cannot be read from row {sum(survey.rows) + 1:,} on "
                f"({one_line(error)})."
            ) from error
        survey.set_schema(stored)
        return survey

    def read_segment(self, segment: int, low: int, high: int, names: Sequence[str]) -> pa.Table:
        # Mapped, since one record batch may be larger than memory.
        with unchanging([self.path], mapped=True), pa.memory_map(str(self.path)) as file:
            self.stamp.check()
            reader = _open(file)
            if isinstance(reader, pa.ipc.RecordBatchFileReader):
                batch = reader.get_batch(segment)
            elif any("dictionary<" in str(kind) for kind in reader.schema.types):
                # Any earlier message may add to a dictionary.
                batch = next(itertools.islice(reader, segment, None))
            else:
                file.seek(self.survey.offsets[segment])
                batch = reader.read_next_batch()
            table = pa.table(batch.select(self.survey.positions).columns, self.survey.schema.names)
            return copy_rows(table, low, high)


def _open(file: pa.NativeFile) -> pa.ipc.RecordBatchFileReader | pa.ipc.RecordBatchStreamReader:
    is_file = file.read_at(len(_FILE_MAGIC), 0) == _FILE_MAGIC
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(file, options=options)


def _batches(
    reader: pa.ipc.RecordBatchFileReader | pa.ipc.RecordBatchStreamReader,
) -> Iterator[pa.RecordBatch]:
    if isinstance(reader, pa.ipc.RecordBatchFileReader):
        return map(reader.get_batch, range(reader.num_record_batches))
    return iter(reader)


def _check_end(file: pa.NativeFile, path: Path, survey: Survey) -> None:
    """A stream has no footer, so one that was cut between two batches, or joined to another, still reads."""
    if file.tell() < file.size():
        raise pa.ArrowInvalid("more follows the end of its stream")
    if file.read_at(len(_STREAM_END), file.size() - len(_STREAM_END)) != _STREAM_END:
        survey.notes.append(f"{path} has no end marker, so it may have been cut short.")
