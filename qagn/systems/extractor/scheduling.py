"""Advances many records' plans together, so that their searches and their windows are batched."""

from collections.abc import Callable, Sequence
from typing import Any

from qagn.systems.extractor.hops import Finding, Plan, Read, Search
from qagn.systems.extractor.readings import Reading
from qagn.systems.extractor.shelf import Hits, Shelf


def carry_out(
    plans: Sequence[Plan],
    shelves: Sequence[Shelf],
    search: Callable[[list[str], list[Shelf]], list[Hits]],
    read: Callable[[list[Read]], list[Reading]],
) -> list[Finding]:
    findings: dict[int, Finding] = {}
    needs: dict[int, Read | Search] = {}
    known: dict[tuple[int, str] | Read, Any] = {}  # a window is read once, whichever records need it

    def key_of(number: int, need: Read | Search) -> tuple[int, str] | Read:
        return need if isinstance(need, Read) else (number, need.question)

    def advance(number: int, result: Any) -> None:
        try:
            while (key := key_of(number, need := plans[number].send(result))) in known:
                result = known[key]
            needs[number] = need
        except StopIteration as end:
            findings[number] = end.value
            needs.pop(number, None)

    for number in range(len(plans)):
        advance(number, None)
    while needs:
        # Searches go first, so that the windows that follow from them join the same batch as the rest.
        searching = [number for number, need in needs.items() if isinstance(need, Search)]
        due = {number: needs[number] for number in searching or needs}
        keys = {key_of(number, need): number for number, need in due.items()}
        if reads := [key for key in keys if isinstance(key, Read)]:
            known.update(zip(reads, read(reads), strict=True))
        else:
            hits = search([need.question for need in due.values()], [shelves[number] for number in due])
            known.update(zip(keys, hits, strict=True))
        for number, need in due.items():
            advance(number, known[key_of(number, need)])
    return [findings[number] for number in range(len(plans))]
