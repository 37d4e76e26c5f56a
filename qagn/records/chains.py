"""A record's own `coreference`, one entry a support, as AllenNLP's predictor or fastcoref writes it."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

from qagn.errors import RecordError

Chains = list[list[tuple[int, int, int]]]  # for each support: each mention's start, end and chain


def parse_chains(entries: Any, supports: Sequence[str]) -> Chains:
    if not isinstance(entries, list | tuple) or len(entries) != len(supports):
        raise RecordError(
            "wrong_type", f'"coreference" must be a list of {len(supports)} entries, one for each support'
        )
    chains = []
    for index, (entry, support) in enumerate(zip(entries, supports, strict=True)):
        try:
            chains.append(_mentions(entry, support))
        except (TypeError, ValueError, KeyError) as error:
            cause = error if type(error) is _MismatchError else "is neither AllenNLP's output nor fastcoref's"
            raise RecordError("wrong_type", f'"coreference"[{index}] {cause}') from None
    return chains


class _MismatchError(ValueError):
    pass


def _mentions(entry: Any, support: str) -> list[tuple[int, int, int]]:
    """fastcoref counts characters, with exclusive ends; AllenNLP its `document`'s tokens, with inclusive ones."""
    clusters, document = (entry["clusters"], entry.get("document")) if isinstance(entry, Mapping) else (entry, None)
    tokens = None if document is None else _align(document, support)
    mentions = []
    for chain, cluster in enumerate(() if clusters is None else clusters):
        for first, last in (mention for mention in cluster if mention is not None):
            first, last = operator.index(first), operator.index(last)
            if not 0 <= first <= last <= (len(support) if tokens is None else len(tokens) - 1):
                raise _MismatchError(f"has a mention, [{first}, {last}], that lies outside its support")
            mentions.append((first, last, chain) if tokens is None else (tokens[first][0], tokens[last][1], chain))
    return mentions


def _align(tokens: Sequence[str], support: str) -> list[tuple[int, int]]:
    spans, at = [], 0
    for token in tokens:
        start = support.find(token, at)
        if start < 0 or support[at:start].strip():
            raise _MismatchError(f"has a \"document\" that isn't its support's text, from the token {token[:40]!r} on")
        spans.append((start, at := start + len(token)))
    return spans
