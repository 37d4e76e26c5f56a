"""Scores of answers in free text."""

import collections
import contextlib
import io
import re
import string
from collections.abc import Sequence
from typing import Any

from qagn.errors import MissingExtraError, import_extra
from qagn.evaluation.intervals import mean_interval, wilson_interval
from qagn.evaluation.meteor import meteor_score

_ARTICLES = re.compile(r"\b(a|an|the)\b")
_MOST_CIDER = 10
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def plain_words(answer: str) -> list[str]:
    """As SQuAD and HotpotQA compare answers: without case, punctuation or articles."""
    return _ARTICLES.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split()


def exact_match(answer: str, references: Sequence[str]) -> bool:
    return plain_words(answer) in map(plain_words, references)


def f1(answer: str, references: Sequence[str]) -> float:
    """The best over the references. As in HotpotQA, yes and no get no partial credit."""
    given, best = plain_words(answer), float(exact_match(answer, references))
    for gold in map(plain_words, references):
        shared = (collections.Counter(given) & collections.Counter(gold)).total()
        if shared and not {" ".join(given), " ".join(gold)} & {"yes", "no", "noanswer"}:
            best = max(best, 2 * shared / (len(given) + len(gold)))
    return best


def score_interval(scores: Sequence[float], most: float = 1) -> tuple[float, float]:
    """Of the mean of scores that lie between 0 and `most`."""
    low, high = mean_interval(scores)
    if set(scores) in ({0}, {most}):  # they have no spread, which would claim certainty
        low, high = (most * end for end in wilson_interval(len(scores) if scores[0] else 0, len(scores)))
    return max(low, 0.0), min(high, most)


def lowered(answer: str) -> str:
    """Words are what spaces part, so punctuation counts as it does in the papers only where the text is tokenised."""
    return " ".join(answer.lower().rstrip(". ").split())


def overlap_scores(
    answers: Sequence[str], references: Sequence[Sequence[str]], *, meteor: bool = True
) -> dict[str, Any]:
    """pycocoevalcap's scores, as fractions. Without a working Java, METEOR is None and `no_meteor` says why."""
    given = {index: [lowered(answer)] for index, answer in enumerate(answers)}
    gold = {index: [lowered(r).replace("|||", "") for r in each] or ["-"] for index, each in enumerate(references)}

    def score(name: str) -> Any:
        scorer = getattr(import_extra(f"pycocoevalcap.{name.lower()}.{name.lower()}", "metrics"), name)()
        with contextlib.redirect_stdout(io.StringIO()):  # Bleu prints its counts
            return scorer.compute_score(gold, given)

    bleu, rouge, cider = score("Bleu")[0], score("Rouge")[1].tolist(), score("Cider")[1].tolist()
    scores = {"bleu1": bleu[0], "bleu4": bleu[3], "meteor": None}
    try:
        scores["meteor"] = meteor_score(gold, given) if meteor else None
    except MissingExtraError as error:
        scores["no_meteor"] = str(error)
    for name, values, most in (("rouge_l", rouge, 1), ("cider", cider, _MOST_CIDER)):
        scores |= {name: sum(values) / len(values), f"{name}_interval": score_interval(values, most)}
    return scores
