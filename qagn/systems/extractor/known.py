"""Answers that the user knows of. A record's candidates exclude all others, and the objects of facts exclude none."""

from collections import defaultdict
from collections.abc import Container, Sequence

from qagn.corpus.facts import Fact, relation_key
from qagn.systems.extractor.countries import country_named
from qagn.systems.extractor.hops import Finding
from qagn.systems.extractor.names import key_of
from qagn.systems.extractor.readings import Option

_FAVOUR = 4  # how much likelier a span is for being an object that the relation is known to take


def among_candidates(finding: Finding, names: Sequence[str]) -> Finding:
    """For a record that brings candidates: each gets the spans that name it, and all of them a share of the rest."""
    keys = [f" {key_of(name)} " for name in names]
    naming = [[option for option in finding.options if key in f" {key_of(option.text)} "] for key in keys]
    weights = [sum(option.probability for option in options) for options in naming]
    scale, rest = 1 / max(sum(weights), 1), max(1 - sum(weights), 0) / len(names)
    options = [
        Option(name, scale * weight + rest, spans[0].place if spans else None)
        for name, weight, spans in zip(names, weights, naming, strict=True)
    ]
    silence = finding.silence if max(weights) >= finding.probability > 0 else 1.0
    return finding._replace(options=sorted(options, key=lambda o: (-o.probability, o.text)), silence=silence)


class KnownObjects:
    def __init__(self, facts: Sequence[Fact]) -> None:
        self._spellings: dict[str, dict[str, str]] = defaultdict(dict)
        for _, relation, known in facts:
            self._spellings[relation].setdefault(key_of(known), known)
        for spellings in self._spellings.values():
            for known in list(spellings.values()):
                if country := country_named(known):
                    spellings.setdefault(key_of(country), known)

    def keys_of(self, relation: str) -> Container[str]:
        return self._spellings.get(relation_key(relation), ())

    def applied(self, finding: Finding, relation: str) -> Finding:
        """The chance that the text is silent stays as it was."""
        spellings = self._spellings.get(relation_key(relation))
        if not spellings or not finding.options:
            return finding
        pooled: dict[str, Option] = {}
        for option in finding.options:
            known = spellings.get(key_of(option.text)) or spellings.get(key_of(country_named(option.text) or ""))
            text, weight = (known, _FAVOUR * option.probability) if known else (option.text, option.probability)
            earlier = pooled.get(text, option._replace(text=text, probability=0.0))
            pooled[text] = earlier._replace(probability=earlier.probability + weight)
        total = sum(option.probability for option in pooled.values())
        scale = sum(option.probability for option in finding.options) / total if total else 0.0
        options = [option._replace(probability=option.probability * scale) for option in pooled.values()]
        return finding._replace(options=sorted(options, key=lambda option: -option.probability))
