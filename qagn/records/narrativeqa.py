"""NarrativeQA's own files: `qaps.csv`, joined with `summaries.csv`. `qaps.csv#valid` names one of its sets."""

import os
from collections.abc import Iterator
from pathlib import Path

from qagn.errors import InputError
from qagn.records.entries import ENCODER, Entry
from qagn.records.files import StrPath, display_name, open_bytes, split_set
from qagn.records.tables import read_table

_QUESTION_COLUMNS = ["document_id", "set", "question_tokenized", "answer1_tokenized", "answer2_tokenized"]
_SUMMARIES = ("summaries.csv", "third_party/wikipedia/summaries.csv")  # beside the questions, or as released


def is_narrativeqa(path: StrPath) -> bool:
    file, _ = split_set(path)
    if not os.path.isfile(file):
        return False
    with open_bytes(file) as stream:
        head = stream.read(1024).lower()
    return b"answer1_tokenized" in head and b"{" not in head.partition(b"answer1_tokenized")[0]


def summaries_of(path: StrPath) -> Path:
    folder = Path(split_set(path)[0]).parent
    if found := next((folder / name for name in _SUMMARIES if (folder / name).exists()), None):
        return found
    raise InputError(f"{display_name(path)}: NarrativeQA's questions need its summaries.csv in the same folder")


def read_narrativeqa(path: StrPath) -> Iterator[Entry]:
    """A record's id is its place among the file's questions, from 0, whichever set is asked for."""
    file, wanted = split_set(path)
    summaries = dict(cells for _, cells in read_table(summaries_of(path), ["document_id", "summary_tokenized"]))
    name = display_name(file)
    for number, (line, (story, its_set, question, *answers)) in enumerate(read_table(file, _QUESTION_COLUMNS)):
        if wanted in (None, its_set.lower()):
            record = {"id": number, "question": question, "answers": list(filter(None, answers)), "set": its_set}
            supports = [summaries[story]] if story in summaries else []
            yield Entry(ENCODER.encode(record | {"document_id": story, "supports": supports}), line, 0, name)


def require_one_set(path: StrPath) -> None:
    """Training on the whole file would train on the questions that are reported on."""
    if split_set(path)[1] is None and is_narrativeqa(path):
        sets = sorted({its_set for _, (_, its_set) in read_table(path, _QUESTION_COLUMNS[:2])})
        if len(sets) > 1:
            name = display_name(path)
            raise InputError(f"{name}: it holds the sets {', '.join(sets)}; name one, as in '{name}#{sets[0]}'")
