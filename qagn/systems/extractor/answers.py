"""From what a plan found to an answer, with the chance that it is right."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from qagn.records.record import Record
from qagn.records.rows import Answer, Basis, Evidence, Ranked
from qagn.systems.extractor.hops import Finding
from qagn.systems.extractor.shelf import Shelf
from qagn.systems.system import Options

Scalings = Mapping[str, tuple[float, float]]  # by route: a slope and an intercept, on log-odds
SILENCE = "silence"  # the route of no answer
_EDGE = 1e-3  # the network's probabilities mean little beyond this


def log_odds(probability: float) -> float:
    probability = min(max(probability, _EDGE), 1 - _EDGE)
    return math.log(probability / (1 - probability))


def calibrated(probability: float, scalings: Scalings, route: str) -> float:
    """Platt scaling."""
    slope, intercept = scalings.get(route, (1.0, 0.0))
    return 1 / (1 + math.exp(-slope * log_odds(probability) - intercept))


def chance_of(finding: Finding, scalings: Scalings) -> float:
    return calibrated(finding.probability, scalings, finding.route) if finding.options else 0.0


def answer_of(finding: Finding, record: Record, shelf: Shelf, scalings: Scalings, options: Options) -> Answer:
    """Where the passages are silent, the likeliest span is still ranked, as a guess."""
    if not record.supports:
        passages = shelf.passages
        record = replace(
            record,
            supports=tuple(p.text for p in passages),
            titles=tuple(p.title for p in passages),
            documents=tuple(p.document for p in passages),
        )
    best = chance_of(finding, scalings)
    # The rest keep their shares of what the best leaves, and never pass it.
    rest = min((1 - best) / max(1 - finding.probability, _EDGE), best / max(finding.probability, 1e-30))
    as_given = dict(zip(record.names, record.candidates, strict=True))
    ranking = [
        Ranked(as_given.get(option.text, option.text), round(rest * option.probability if rank else best, 6))
        for rank, option in enumerate(finding.options[: options.top_k])
    ]
    basis: Basis = "guessed" if finding.is_a_guess else "inferred" if finding.inferred else "stated"
    silence = min(calibrated(finding.silence, scalings, SILENCE), 1 - best)
    evidence = [Evidence.at(record, *place) for place in dict.fromkeys(finding.evidence)] if options.explain else None
    return Answer(ranking, evidence=evidence, record=record, basis=basis, silence=round(silence, 6))
