"""`qagn fill`: a sheet in, and the same sheet out, with the blanks that the documents can fill. It is resumable."""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from qagn.errors import ConfigError, InputError, OutputError
from qagn.records.atomic import check_output, is_stream
from qagn.records.entries import Entry
from qagn.records.files import StrPath, display_name, require_readable, starts_with
from qagn.records.flat_output import cited
from qagn.records.formats import Format, output_format
from qagn.records.inputs import CHUNK_RECORDS
from qagn.records.progress import Progress
from qagn.records.values import as_text
from qagn.records.workspace import job_identity
from qagn.sheets.delimited import DelimitedSheet
from qagn.sheets.evidence import evidence_format, write_evidence
from qagn.sheets.layout import blanks_of, layout_of
from qagn.sheets.queries import Query, is_mentioned, lacks_subject, query_of
from qagn.sheets.sheet import Finding, Sheet, cell_name
from qagn.sheets.spelling import Spelling
from qagn.sheets.workbook import Workbook

if TYPE_CHECKING:  # torch loads only once the sheet is known to be sound
    from qagn.prediction.predictor import Predictor

UNMENTIONED = "the documents don't mention the subject"
_ZIP_MAGIC, _OLE_MAGIC = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(kw_only=True)
class Fill:
    """Making one reads the sheet, and raises all that can be known to be wrong before a model is loaded."""

    source: StrPath
    output: StrPath
    evidence: StrPath | None = None
    subject: str | None = None
    columns: Sequence[str] = ()
    worksheet: str | None = None
    other_inputs: Sequence[StrPath] = ()
    guess: bool = False
    min_probability: float = 0.0
    progress: Progress = field(default_factory=Progress)

    def __post_init__(self) -> None:
        require_readable([self.source])
        self.sheet = _open_sheet(self.source, self.worksheet)
        self._check_outputs()
        self.layout = layout_of(self.sheet, self.subject, self.columns)
        self.blanks = list(blanks_of(self.sheet, self.layout))
        for column in sorted({column for _, column, _ in self.blanks}):
            if lacks_subject(heading := self.layout.headings[column]):
                place = f"{self.sheet.place(self.layout.header)}: {cell_name(self.layout.header, column)}"
                remedy = "put {} where the subject goes, or leave the column out with --column"
                raise InputError(f"{place}, {heading!r}, is a question that doesn't say what it is about; {remedy}")

    def run(self, predictor: "Predictor") -> Counter[str]:
        """Returns how many blanks were "filled", "silent", "unmentioned" and "failed"."""
        from qagn.graph.source import TextChunk
        from qagn.graph.workers import map_on_threads
        from qagn.layers.cores import use_one_core
        from qagn.prediction.job import answer_chunk
        from qagn.prediction.outputs import file_output, stream_output
        from qagn.systems.system import Options

        numbers, entries = self._queries(predictor)
        options = Options(top_k=1, explain=True, guess=self.guess, min_probability=self.min_probability)
        counts: Counter[str] = Counter()
        write = functools.partial(self._write, numbers, counts)
        if self.output == "-" or is_stream(self.output):
            opened = stream_output(None if self.output == "-" else self.output, write)
        else:
            settings = (options, self.layout, self.worksheet, predictor.device.type, predictor.system.precision)
            opened = file_output(
                self.output, write, job_identity([self.source, *predictor.files], settings), self.progress
            )
        with opened as output:
            size = math.ceil(CHUNK_RECORDS * predictor.chunk_scale)
            starts = range(output.written.tally.records, len(entries), size)
            chunks = (TextChunk(entries[start : start + size]) for start in starts)
            work = functools.partial(answer_chunk, predictor, options, ())
            for rows, tally, refusals in map_on_threads(work, chunks, predictor.threads, use_one_core):
                output.write(rows, tally)
                for refusal in refusals:
                    self.progress.refused(refusal)
                self.progress.advance(output.written.tally.records, len(entries))
        return counts

    def _check_outputs(self) -> None:
        outputs = [path for path in (self.output, self.evidence) if path is not None]
        for path in outputs:
            check_output("/dev/stdout" if path == "-" else path, [self.source, *self.other_inputs])
        if len({Path(path).resolve() for path in outputs}) < len(outputs):
            raise OutputError("--evidence and -o name the same file")
        if self.evidence is not None:
            evidence_format(self.evidence)
        if isinstance(self.sheet, Workbook):
            output_format(self.output, Format.XLSX)
        elif Path(self.output).suffix != Path(self.source).suffix or Path(self.output).suffix not in (".csv", ".tsv"):
            output_format(self.output, Format.TSV if self.sheet.delimiter == "\t" else Format.CSV)

    def _queries(self, predictor: "Predictor") -> tuple[list[int | None], list[Entry]]:
        """Each query once, and for each blank the number of its query, or None if there is no need to ask."""
        if (corpus := predictor.corpus) is None or predictor.system.gives_passages:
            raise ConfigError("filling a sheet needs a corpus, and a model that gives answers")
        mentioned = functools.cache(lambda subject: is_mentioned(subject, corpus))
        known: dict[Query, int] = {}
        numbers: list[int | None] = []
        entries: list[Entry] = []
        for row, column, subject in self.blanks:
            if not mentioned(subject):
                numbers.append(None)
                continue
            query = query_of(self.layout.headings[column], subject)
            numbers.append(known.setdefault(query, len(known)))
            if len(entries) < len(known):
                entries.append(Entry(dict([query]), row + 1, 0, self.sheet.name))
        return numbers, entries

    def _write(self, numbers: list[int | None], counts: Counter[str], lines: BinaryIO, file: BinaryIO) -> None:
        spelling = Spelling(self.sheet, self.layout)
        findings = list(self._findings(numbers, [Entry(line, 0, 0, "").decode() for line in lines], spelling))
        counts.update(map(_outcome_of, findings))
        self.sheet.write((finding for finding in findings if finding.answer is not None), file)
        if self.evidence is not None:
            write_evidence(findings, self.sheet, self.layout, self.evidence, decimal_comma=spelling.decimal_comma)

    def _findings(self, numbers: list[int | None], rows: list[dict[str, Any]], spelling: Spelling) -> Iterator[Finding]:
        spell, citations = functools.cache(spelling.of), [cited(row.get("evidence")) for row in rows]
        for (row, column, _), number in zip(self.blanks, numbers, strict=True):
            if number is None:
                yield Finding(row, column, None, note=UNMENTIONED)
            elif "error" in (said := rows[number]):
                yield Finding(row, column, None, basis=None, note=said["error"])
            else:
                answer = None if said["answer"] is None else spell(" ".join(as_text(said["answer"]).split()), column)
                yield Finding(row, column, answer, float(said["probability"]), said["basis"], **citations[number])


def _outcome_of(finding: Finding) -> str:
    if finding.note is not None:
        return "unmentioned" if finding.note == UNMENTIONED else "failed"
    return "silent" if finding.answer is None else "filled"


def _open_sheet(path: StrPath, worksheet: str | None) -> Sheet:
    if starts_with(path, _OLE_MAGIC) or Path(path).suffix.lower() in (".ods", ".numbers", ".xlsb", ".xlsm"):
        cause = "this kind of workbook can't be filled, nor can one with a password"
        raise InputError(f"{display_name(path)}: {cause}; save it as .xlsx or CSV")
    if starts_with(path, _ZIP_MAGIC):
        return Workbook(path, worksheet)
    if worksheet is not None:
        raise ConfigError(f"{display_name(path)}: --worksheet is for .xlsx, and this file is text")
    return DelimitedSheet(path)
