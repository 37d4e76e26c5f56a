"""Rows as a table has them: one value a column."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO

from qagn.records.cells import write_cells

_ERROR_COLUMNS = ("file", "line", "code", "error")
ANSWER_COLUMNS = ("answer", "probability", "basis", "sentence", "document", "seen_in_training")
_PASSAGE_COLUMNS = ("rank", "document", "title", "text", "score", "via")


def cited(evidence: Sequence[Mapping[str, Any]] | None) -> dict[str, str | None]:
    """The evidence's sentences and its documents, each once, from the subject to the answer."""
    sentences = [step.get("sentence") or step["text"] for step in evidence or ()]
    documents = [step["document"] for step in evidence or () if step.get("document")]
    return {
        "sentence": " | ".join(dict.fromkeys(sentences)) or None,
        "document": " | ".join(dict.fromkeys(documents)) or None,
    }


def write_flat(
    rows: Iterable[dict[str, Any]], kept: Sequence[str], file: BinaryIO, delimiter: str, *, passages: bool
) -> None:
    """A retriever's row takes a line for each of its `passages`."""
    own = [*(_PASSAGE_COLUMNS if passages else ANSWER_COLUMNS), *_ERROR_COLUMNS]
    kept = [field for field in dict.fromkeys(kept) if field != "id"]

    def lines() -> Iterator[list[Any]]:
        for row in rows:
            ranked = [passage | {"rank": rank} for rank, passage in enumerate(row.get("passages") or (), 1)]
            for part in ranked or [cited(row.get("evidence"))]:
                values = {name: row.get(name) for name in own if name not in _PASSAGE_COLUMNS} | part
                yield [row["id"], *map(row.get, kept), *map(values.get, own)]

    header = ["id", *(f"input_{field}" if field in own else field for field in kept), *own]
    write_cells(itertools.chain([header], lines()), file, delimiter)
