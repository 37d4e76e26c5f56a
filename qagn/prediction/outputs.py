"""Where a job's rows go: to a stream as they come, or to a file that appears only when it is whole."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import msgspec

from qagn.errors import InputError, QagnError
from qagn.prediction.tally import Tally
from qagn.records.atomic import writing
from qagn.records.entries import ENCODER, Entry, id_text
from qagn.records.files import StrPath, display_name
from qagn.records.flat_output import write_flat
from qagn.records.formats import compressing, is_gzip_name
from qagn.records.parquet import write_parquet
from qagn.records.progress import Progress
from qagn.records.workspace import Workspace

CHECKPOINT_SECONDS = 1.0
_DELIMITERS = {"csv": ",", "tsv": "\t"}

Convert = Callable[[BinaryIO, BinaryIO], None]  # makes the output from the lines of all the rows


class Checkpoint(msgspec.Struct, frozen=True):
    size: int = 0  # in bytes
    tally: Tally = Tally()


class Output:
    """Takes whole rows of JSON Lines, and counts them."""

    def __init__(self, file: BinaryIO, name: StrPath, workspace: Workspace[Checkpoint] | None = None) -> None:
        self._file, self._name, self._workspace = file, name, workspace
        self._saved = time.monotonic()
        self.written = (workspace and workspace.state) or Checkpoint()

    def write(self, rows: bytes, tally: Tally) -> None:
        with writing(self._name):
            self._file.write(rows)
            self._file.flush()
            # One assignment, so that a signal can't part the count of bytes from the count of records.
            self.written = Checkpoint(self.written.size + len(rows), self.written.tally + tally)
            if time.monotonic() - self._saved > CHECKPOINT_SECONDS:
                self.checkpoint()

    def checkpoint(self) -> None:
        if self._workspace is not None and self.written.size:
            os.fsync(self._file.fileno())
            self._workspace.save(self.written)
        self._saved = time.monotonic()


@contextlib.contextmanager
def stream_output(path: StrPath | None, convert: Convert | None) -> Iterator[Output]:
    """`path` is None for standard output."""
    name = path or "<stdout>"
    with writing(name), open(path or 1, "ab", closefd=path is not None) as stream:
        if convert is None:
            yield Output(stream, name)
            return
        # Files with no name, of which a killed job leaves nothing.
        with tempfile.TemporaryFile() as rows, tempfile.TemporaryFile() as result:
            yield Output(rows, tempfile.gettempdir())
            rows.seek(0)
            _convert(convert, rows, result, name)
            result.seek(0)
            shutil.copyfileobj(result, stream)


@contextlib.contextmanager
def file_output(path: StrPath, convert: Convert | None, identity: str | None, progress: Progress) -> Iterator[Output]:
    with Workspace(path, identity, Checkpoint) as workspace, writing(path):
        rows = workspace.file("rows.jsonl")
        if workspace.state and not (rows.exists() and rows.stat().st_size >= workspace.state.size):
            workspace.start_afresh()
        with rows.open("ab") as file:
            output = Output(file, path, workspace)
            file.truncate(output.written.size)
            workspace.announce(progress, f"{output.written.tally.records:,} records")
            try:
                yield output
                output.checkpoint()
            except BaseException as error:
                with contextlib.suppress(OSError):  # on a full disk, the last checkpoint serves
                    os.ftruncate(file.fileno(), output.written.size)
                    output.checkpoint()
                if output.written.size and isinstance(error, QagnError | KeyboardInterrupt):
                    error.add_note(f"{output.written.tally.records:,} rows are kept in {display_name(rows)}")
                raise
        if convert is not None:
            with rows.open("rb") as lines, workspace.file("result").open("wb") as result:
                _convert(convert, lines, result, path)
        workspace.finish(rows if convert is None else workspace.file("result"))


def converter(path: StrPath | None, form: str, kept: list[str], *, passages: bool) -> Convert | None:
    """None where the rows are the output as they stand. `passages` says that they are a retriever's."""
    if form == "jsonl":
        return shutil.copyfileobj if path is not None and is_gzip_name(path) else None

    def convert(lines: BinaryIO, file: BinaryIO) -> None:
        rows = (Entry(line, number, 0, "").decode() for number, line in enumerate(lines, 1))
        if form == "parquet":
            write_parquet(rows, kept, file)
        elif form == "wikihop":
            _write_wikihop(rows, file)
        else:
            write_flat(rows, kept, file, _DELIMITERS[form], passages=passages)

    return convert


def _convert(convert: Convert, lines: BinaryIO, result: BinaryIO, name: StrPath) -> None:
    with compressing(result) if is_gzip_name(name) else contextlib.nullcontext(result) as file:
        convert(lines, file)


def _write_wikihop(rows: Iterator[dict[str, Any]], file: BinaryIO) -> None:
    """The leaderboard's {id: answer}. It has no place for an error row."""
    ids = UniqueIds()
    file.write(b"{")
    for number, row in enumerate(rows, 1):
        if "error" not in row:
            file.write(b",\n  " if ids else b"\n  ")
            file.write(ENCODER.encode(ids.add(row["id"], f"record {number}")) + b": " + ENCODER.encode(row["answer"]))
    file.write(b"\n}\n")


class UniqueIds:
    def __init__(self) -> None:
        self._seen: dict[str, bool] = {}  # whether each id was a string

    def __len__(self) -> int:
        return len(self._seen)

    def add(self, record_id: Any, place: str) -> str:
        """The id as a JSON key."""
        key = id_text(record_id)
        if record_id is None or key in self._seen:
            cause = 'the record has no "id"' if record_id is None else f"the id {key!r} is repeated"
            if record_id is not None and self._seen[key] != isinstance(record_id, str):
                cause = f'the ids {key} and "{key}" would be one key'
            raise InputError(f"{place}: {cause}; --format wikihop needs a distinct id on every record")
        self._seen[key] = isinstance(record_id, str)
        return key
