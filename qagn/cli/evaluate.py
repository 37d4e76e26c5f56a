"""Score predictions against the gold answers.

A question with no prediction, or with an error row, counts as wrong.

Example:
  qagn evaluate answers.jsonl questions.jsonl
"""

import argparse
import json
from collections.abc import Iterator
from typing import Any

_RELATIONS_SHOWN = 20
_OVERLAP = {"BLEU-1": "bleu1", "BLEU-4": "bleu4", "METEOR": "meteor", "ROUGE-L": "rouge_l", "CIDEr": "cider"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", metavar="PREDICTIONS", help="qagn-predict's rows, or an {id: answer} file")
    parser.add_argument("gold", metavar="GOLD", help="the questions, with their answers")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with scores as fractions")


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal, printable
    from qagn.evaluation.metrics import evaluate

    scores = evaluate(options.predictions, options.gold)
    for warning in scores["warnings"]:
        Terminal("").note(warning)
    print(json.dumps(scores, indent=2) if options.json else "\n".join(map(printable, _lines(scores))))
    return 0


def _accuracy(scores: dict[str, Any]) -> str:
    if not scores["count"]:
        return "     - (n = 0)"
    low, high = scores["interval"]
    return f"{scores['accuracy']:6.1%} (95% interval {low:.1%} to {high:.1%}, n = {scores['count']:,}){_text(scores)}"


def _text(scores: dict[str, Any]) -> str:
    if (text := scores.get("text")) is None:
        return ""
    return "; " + ", ".join(_percent(text, label, key) for label, key in [("exact match", "exact_match"), ("F1", "f1")])


def _percent(scores: dict[str, Any], label: str, key: str) -> str:
    interval = (
        " ({:.1f} to {:.1f})".format(*(100 * end for end in ends)) if (ends := scores.get(f"{key}_interval")) else ""
    )
    return f"{label} {100 * scores[key]:.2f}{interval}"


def _lines(scores: dict[str, Any]) -> Iterator[str]:
    if seen := scores["seen_in_training"]:
        yield f"accuracy on questions not seen in training  {_accuracy(scores['unseen'])}"
        yield f"accuracy on all, of which the model saw {seen:,}  {_accuracy(scores)}"
    else:
        yield f"accuracy           {_accuracy(scores)}"
    if overlap := scores.get("overlap"):
        yield ", ".join(_percent(overlap, label, key) for label, key in _OVERLAP.items() if overlap[key] is not None)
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
        yield from ("", "probability  coverage  accuracy")
        yield from (
            f"    >= {row['threshold']:.2f}    {row['coverage']:6.1%}    {_accuracy(row)}" for row in scores["coverage"]
        )
    relations = list(scores["relations"].items())
    width = max(len(relation) for relation, _ in relations[:_RELATIONS_SHOWN])
    yield ""
    yield from (f"{relation:{width}}  {_accuracy(group)}" for relation, group in relations[:_RELATIONS_SHOWN])
    if len(relations) > _RELATIONS_SHOWN:
        yield f"and {len(relations) - _RELATIONS_SHOWN:,} rarer relations, which --json lists"
