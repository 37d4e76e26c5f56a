"""The questions of checks.toml, as records."""

import tomllib
from pathlib import Path
from typing import Any

KINDS = ("one_hop", "two_hops", "silent")


def checks(part: str) -> dict[str, list[dict[str, Any]]]:
    """By kind. `part` is "tuning" or "final". A silent question's `answer` is None."""
    records: dict[str, list[dict[str, Any]]] = {kind: [] for kind in KINDS}
    for world in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))[part]:
        for kind in KINDS:
            for line in world[kind]:
                asked, _, offered = line.rpartition(": ")
                candidates = offered.split(" | ")
                record = {"question" if asked.endswith("?") else "query": asked, "candidates": sorted(candidates)}
                answer = None if kind == "silent" else candidates[0]
                records[kind].append(record | {"supports": world["pages"], "answer": answer})
    return records
