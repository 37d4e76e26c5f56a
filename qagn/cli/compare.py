"""Compare two files of predictions for the same questions.

Gives both scores, a paired test, and the questions on which they differ.

Example:
  qagn compare default.jsonl accurate.jsonl questions.jsonl
"""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from qagn.cli.options import positive
from qagn.cli.scores import accuracy_text, answers_text, points

_SIGNIFICANT = 0.05
# By whether A and B are right.
_GROUPS = {
    (True, False): "Only A is right",
    (False, True): "Only B is right",
    (False, False): "Both are wrong, in different ways",
    (True, True): "Both are right, in different words",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("a", metavar="A", help="qagn-predict's rows, or an {id: answer} file")
    add("b", metavar="B", help="other predictions for the same questions")
    add("gold", metavar="GOLD", help="the questions, with their answers")
    add("--show", type=positive, default=10, metavar="N", help="list this many of each kind of difference; default: 10")
    add("--json", action="store_true", help="print one JSON object, with every difference")


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal, printable
    from qagn.evaluation.comparison import compare
    from qagn.records.entries import ENCODER

    result = compare(options.a, options.b, options.gold)
    for warning in result["warnings"]:
        Terminal("").note(warning)
    if options.json:
        print(json.dumps(json.loads(ENCODER.encode(result)), indent=2))
    else:
        print("\n".join(map(printable, [*_scores(result), *_differences(result["differences"], options.show)])))
    return 0


def _scores(result: dict[str, Any]) -> Iterator[str]:
    sides = {"A": result["a"], "B": result["b"]}
    has_blanks = any(s["count"] != s["answers"][key] for s in sides.values() for key in ("given", "answerable"))
    for label, scores in sides.items():
        yield f"{label}: {scores['file']}"
        yield f"  accuracy {accuracy_text(scores)}"
        if has_blanks:
            yield f"  answers   {answers_text(scores['answers'])}"
    verdict = (
        "no clear difference" if result["p"] >= _SIGNIFICANT else f"{'B' if result['gain'] > 0 else 'A'} is better"
    )
    yield ""
    yield f"B less A: accuracy {100 * result['gain']:+.1f} points; {verdict} (McNemar's exact p = {result['p']:.2g})"
    if "f1_gain" in result:
        yield f"B less A: {points(result, 'F1 over words', 'f1_gain')}"


def _differences(differences: list[dict[str, Any]], most: int) -> Iterator[str]:
    for rights, heading in _GROUPS.items():
        if group := [each for each in differences if (each["a"]["right"], each["b"]["right"]) == rights]:
            yield from ("", f"{heading}: {len(group):,}")
        for each in group[:most]:
            yield f"  {each['query']}" + ("" if each["id"] is None else f"  [{each['id']}]")
            gold = " | ".join(each["gold"]) or "(blank)"
            yield f"    A: {_answer(each['a'])}   B: {_answer(each['b'])}   gold: {gold}"
        if len(group) > most:
            yield f"  and {len(group) - most:,} more, which --show or --json lists"


def _answer(side: dict[str, Any]) -> str:
    if side["error"] is not None:
        return f"({side['error']})"
    probability = "" if side["probability"] is None else f" ({side['probability']:.2f})"
    return f"{'(blank)' if side['answer'] is None else side['answer']}{probability}"
