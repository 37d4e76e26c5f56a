"""Scores as the commands print them."""

from typing import Any


def accuracy_text(scores: dict[str, Any], *, with_text: bool = True) -> str:
    if not scores["count"]:
        return "     - (n = 0)"
    low, high = scores["interval"]
    line = f"{scores['accuracy']:6.1%} (95% interval {low:.1%} to {high:.1%}, n = {scores['count']:,})"
    if with_text and "text" in scores:
        line += f"; {points(scores['text'], 'exact match', 'exact_match')}, {points(scores['text'], 'F1', 'f1')}"
    return line


def answers_text(answers: dict[str, Any]) -> str:
    """Precision, recall and their F1."""
    labels = {"precision": "precision", "recall": "recall", "f1": "F1"}
    scores = [points(answers, label, key) for key, label in labels.items() if answers[key] is not None]
    counts = f"{answers['right']:,} right of {answers['given']:,} given and {answers['answerable']:,} due"
    return f"{counts}; {', '.join(scores)}" if scores else counts


def points(scores: dict[str, Any], label: str, key: str) -> str:
    ends = scores.get(f"{key}_interval")
    return f"{label} {100 * scores[key]:.2f}" + (f" ({100 * ends[0]:.1f} to {100 * ends[1]:.1f})" if ends else "")
