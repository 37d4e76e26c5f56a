"""The recall of retrieved passages. Every labelled question counts, whether or not it has a row."""

from collections import Counter, defaultdict
from statistics import fmean
from typing import Any

from qagn.errors import InputError, RecordError
from qagn.evaluation.intervals import wilson_interval
from qagn.evaluation.outcomes import relation_of
from qagn.evaluation.predictions import Prediction, Predictions
from qagn.evaluation.text import score_interval
from qagn.graph.source import open_entries
from qagn.records.files import StrPath, display_name, require_readable
from qagn.records.labels import Label, labels_of, letters_of
from qagn.records.record import Record
from qagn.records.values import as_text

_DEPTHS = (1, 2, 5, 10, 20, 50, 100)

Ranks = list[float]  # of each passage that a question needs, from 1; infinite for one that wasn't retrieved


def evaluate_recall(predictions: Predictions, gold: StrPath) -> dict[str, Any]:
    require_readable([gold])
    groups: dict[str, list[Ranks]] = defaultdict(list)
    doubts: Counter[str] = Counter()
    depth = paired = 0
    for entry in open_entries([gold]):
        row = predictions.take(record := entry.parse())
        paired += row is not None
        try:
            labels = labels_of(record) if isinstance(record, Record) else None
        except RecordError:
            labels = None
        if labels is None or not isinstance(record, Record):
            doubts["gold records are unreadable, and count as wrong"] += 1
            groups["(unreadable)"].append([float("inf")])
        elif not labels:
            doubts["gold records name no passage that they need, and are left out"] += 1
        else:
            passages = [] if row is None or row.failed else _passages_of(row)
            if row is None or row.failed:
                doubts[f"questions have {'no row' if row is None else 'an error row'}, and count as wrong"] += 1
            depth = max(depth, len(passages))
            groups[relation_of(record)].append(ranks_of(labels, passages))
    if not groups.keys() - {"(unreadable)"}:
        fields = '"supporting_documents", "supporting_facts" or "is_supporting"'
        raise InputError(f"{display_name(gold)}: no record has {fields} to score passages against")
    if not paired:
        raise InputError(f"{predictions.name}: no id in it is in {display_name(gold)}; these rows are for another file")
    doubts["rows have an id that the gold file lacks or has fewer of: are they for another file?"] = predictions.left
    depths = [k for k in _DEPTHS if k < depth] + [max(depth, 1)]
    everything = [ranks for group in groups.values() for ranks in group]
    return {
        "recall": [recall_at(k, everything) for k in depths],
        "relations": {name: recall_at(depths[-1], group) for name, group in sorted(groups.items())},
        "warnings": [f"{count:,} {doubt}" for doubt, count in doubts.items() if count],
    }


def ranks_of(labels: list[Label], passages: list[tuple[str, str, str]]) -> Ranks:
    """`passages` are each a document, a title and a text, best first."""
    keys = [(document, title, letters_of(text)) for document, title, text in passages]
    return [next((rank for rank, key in enumerate(keys, 1) if label.fits(*key)), float("inf")) for label in labels]


def recall_at(k: int, questions: list[Ranks]) -> dict[str, Any]:
    """The mean share of a question's passages that are among its first k, and the share of questions with all there."""
    shares = [fmean(rank <= k for rank in ranks) for ranks in questions]
    whole, count = shares.count(1), len(shares)
    scores = {"k": k, "count": count, "recall": fmean(shares), "recall_interval": score_interval(shares)}
    return scores | {"all": whole / count, "all_interval": wilson_interval(whole, count)}


def _passages_of(row: Prediction) -> list[tuple[str, str, str]]:
    try:
        return [
            (as_text(passage["document"]), as_text(passage.get("title") or ""), as_text(passage.get("text") or ""))
            for passage in row["passages"]
        ]
    except (TypeError, KeyError, AttributeError):
        raise row.malformed("passages", 'expected a list, each with a "document"') from None
