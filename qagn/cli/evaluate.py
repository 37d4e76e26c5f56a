"""Score predictions against the gold answers.

A question with no prediction, or with an error row, counts as wrong. A blank is right only where the gold answer is
null or an empty list. Rows of passages, from qagn retrieve, are scored by recall.

Example:
  qagn evaluate answers.jsonl questions.jsonl
  qagn evaluate answers.jsonl questions.jsonl --precision 0.9
"""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from qagn.cli.options import probability
from qagn.cli.scores import accuracy_text, answers_text, points

_RELATIONS_SHOWN = 20
_OVERLAP = {"BLEU-1": "bleu1", "BLEU-4": "bleu4", "METEOR": "meteor", "ROUGE-L": "rouge_l", "CIDEr": "cider"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", metavar="PREDICTIONS", help="qagn-predict's rows, or an {id: answer} file")
    parser.add_argument("gold", metavar="GOLD", help="the questions, with their answers")
    aim = "find the lowest --min-probability at which this share of the answers is right"
    parser.add_argument("--precision", type=probability, metavar="SHARE", help=aim)
    parser.add_argument("--json", action="store_true", help="print one JSON object, with scores as fractions")


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal, printable
    from qagn.evaluation.metrics import evaluate

    scores = evaluate(options.predictions, options.gold, precision=options.precision)
    for warning in scores["warnings"]:
        Terminal("").note(warning)
    lines = _recall_lines(scores) if "recall" in scores else _lines(scores)
    print(json.dumps(scores, indent=2) if options.json else "\n".join(map(printable, lines)))
    return 0


def _recall_lines(scores: dict[str, Any]) -> Iterator[str]:
    def line(at: dict[str, Any]) -> str:
        recall = points(at, f"recall at {at['k']}", "recall")
        return f"{recall}; {points(at, 'all found', 'all')}; n = {at['count']:,}"

    yield from map(line, scores["recall"])
    if len(relations := list(scores["relations"].items())[:_RELATIONS_SHOWN]) > 1:
        width = max(len(relation) for relation, _ in relations)
        yield from ("", *(f"{relation:{width}}  {line(at)}" for relation, at in relations))


def _lines(scores: dict[str, Any]) -> Iterator[str]:
    if seen := scores["seen_in_training"]:
        yield f"accuracy on questions not seen in training  {accuracy_text(scores['unseen'])}"
        yield f"accuracy on all, of which the model saw {seen:,}  {accuracy_text(scores)}"
    else:
        yield f"accuracy           {accuracy_text(scores)}"
    if (blanks := scores["blanks"])["count"] or blanks["gold"]:
        yield f"answers            {answers_text(scores['answers'])}"
        yield f"blanks             {blanks['right']:,} right of {blanks['count']:,} given and {blanks['gold']:,} due"
    if "threshold" in scores:
        yield _threshold(scores["threshold"])
    if overlap := scores.get("overlap"):
        yield ", ".join(points(overlap, label, key) for label, key in _OVERLAP.items() if overlap[key] is not None)
    for label, key, form in [
        ("top-2", "top2", "6.1%"),
        ("top-5", "top5", "6.1%"),
        ("calibration error", "calibration_error", "6.1%"),
    ]:
        if scores[key] is not None:
            yield f"{label:19}{scores[key]:{form}}"
    if scores["nll"] is not None:
        estimated = (
            f" ({scores['nll_estimated']:,} answers lie below their ranking; raise --top-k for the exact figure)"
        )
        yield f"NLL                {scores['nll']:6.3f}{estimated if scores['nll_estimated'] else ''}"
    if scores["coverage"]:
        yield from ("", "probability  coverage  precision")
        yield from (
            f"    >= {row['threshold']:.2f}    {row['coverage']:6.1%}    {accuracy_text(row, with_text=False)}"
            for row in scores["coverage"]
        )
    if scores["bases"]:
        yield from ("", "basis     accuracy")
        yield from (f"{basis:8}  {accuracy_text(group, with_text=False)}" for basis, group in scores["bases"].items())
    relations = list(scores["relations"].items())
    width = max(len(relation) for relation, _ in relations[:_RELATIONS_SHOWN])
    yield ""
    yield from (f"{relation:{width}}  {accuracy_text(group)}" for relation, group in relations[:_RELATIONS_SHOWN])
    if len(relations) > _RELATIONS_SHOWN:
        yield f"and {len(relations) - _RELATIONS_SHOWN:,} rarer relations, which --json lists"


def _threshold(found: dict[str, Any]) -> str:
    label = f"precision {100 * found['precision']:g}%"
    if found["threshold"] is None:
        return f"{label:19}no threshold reaches it"
    precision = accuracy_text(found, with_text=False).lstrip()
    kept = f"answers {found['coverage']:.1%} of the questions, with precision {precision}"
    return f"{label:19}--min-probability {found['threshold']} {kept}"
