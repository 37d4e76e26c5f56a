"""A language model's second opinion on the extractor's best answers."""

import math
from collections.abc import Callable

from qagn.systems.extractor.readings import Reading
from qagn.systems.extractor.windows import Window

# log P(answer | prompt) for each answer.
AnswerScorer = Callable[[str, list[str]], list[float]]

_RESCORED, _SURE, _SILENT = 8, 0.9, 0.9
_OWN_WEIGHT, _SCORER_WEIGHT = 0.5, 0.7


def rescored(reading: Reading, window: Window, score: AnswerScorer) -> Reading:
    """It shares out afresh what the best answers have between them. Whether the text is silent stays as it was."""
    options = reading.options[:_RESCORED]
    if len(options) < 2 or options[0].probability > _SURE or reading.silence > _SILENT:
        return reading
    ending = "Answer yes or no." if window.polar else "Answer:"
    scores = score(f"{window.text.strip()} Question: {window.question} {ending}", [option.text for option in options])
    mixed = [_OWN_WEIGHT * math.log(o.probability) + _SCORER_WEIGHT * s for o, s in zip(options, scores, strict=True)]
    weights = [math.exp(value - max(mixed)) for value in mixed]
    scale = sum(option.probability for option in options) / sum(weights)
    options = [option._replace(probability=scale * weight) for option, weight in zip(options, weights, strict=True)]
    return Reading(sorted(options, key=lambda option: -option.probability), reading.silence)
