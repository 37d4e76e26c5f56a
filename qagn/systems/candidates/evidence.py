"""What shows how a candidate was chosen: the chain of mentions that leads to it, and the graph."""

from typing import Any

import numpy as np

from qagn.graph.columns import Array, Columns

_MOST_NODES_DRAWN = 600


def evidence_spans(graphs: Columns, record: int, candidate: int, node_scores: Array) -> list[tuple[int, int, int]]:
    """(support, start, end): the subject, each link and the topic that it leads to, and the answer.

    The answer's mention is the one that the model scored highest, which is the one that equation 8 used. A candidate
    with no mention has no evidence.
    """
    nodes = slice(*graphs["node_offsets"][record : record + 2])
    supports = slice(*graphs["support_offsets"][record : record + 2])
    document, entity, start, end = (graphs[f"node_{name}"][nodes] for name in ("document", "entity", "start", "end"))
    parent, anchor, topic = (graphs[f"support_{name}"][supports].tolist() for name in ("parent", "anchor", "topic"))

    def span(node: int) -> tuple[int, int, int]:
        return int(document[node]), int(start[node]), int(end[node])

    mentions = np.flatnonzero(entity == graphs["name_entity"][graphs["name_offsets"][record] + candidate])
    if not len(mentions):
        return []
    best = mentions[node_scores[nodes][mentions].argmax()]
    support = int(document[best])
    # A pronoun proves nothing alone, so the name that it stands for is shown.
    named = mentions[(document[mentions] == support) & graphs["node_exact"][nodes][mentions].view(bool)]
    backwards = [span(best if best in named else named[0])]
    while parent[support] >= 0:
        backwards += [(support, *topic[support]), (parent[support], *anchor[support])]
        support = parent[support]
    if (home := int(graphs["record_home"][record])) >= 0:
        subjects = np.flatnonzero((entity == graphs["record_subject"][record]) & (document == home))
        backwards.append(span(subjects[0]) if len(subjects) else (home, topic[home][0], topic[home][1]))
    return [found for found in reversed(dict.fromkeys(backwards)) if found[1] < found[2]]


def statement_spans(graphs: Columns, record: int, candidate: int, path_odds: Array) -> list[tuple[int, int, int]]:
    """(support, start, end) of each source and target, on the path that the reader finds likeliest to state it."""
    paths = np.arange(*graphs["path_offsets"][record : record + 2])
    paths = paths[graphs["path_entity"][paths] == graphs["name_entity"][graphs["name_offsets"][record] + candidate]]
    if not len(paths):
        return []
    windows = graphs["path_windows"][paths[path_odds[paths].argmax()]]
    rows = windows[windows >= 0] + graphs["window_offsets"][record]
    supports, sources, targets = (graphs[f"window_{name}"][rows].tolist() for name in ("support", "source", "target"))
    spans = [
        (support, start, end)
        for support, *ends in zip(supports, sources, targets, strict=True)
        for start, end in ends
        if start < end
    ]
    return list(dict.fromkeys(spans))


def drawing(graph: Columns, attention: Array) -> dict[str, Any]:
    """One record's graph, as the report draws it."""
    drawn = np.sort(np.argsort(-attention, kind="stable")[:_MOST_NODES_DRAWN])
    fields = [
        graph[f"node_{name}"][drawn].tolist() for name in ("document", "start", "end", "entity", "exact", "chain")
    ]
    return {
        "nodes": list(zip(*fields, attention[drawn].astype(float).round(4).tolist(), strict=True)),
        "nodeCount": len(attention),
        "attention": np.bincount(graph["node_entity"], attention, len(graph["name_entity"])).round(4).tolist(),
        "parents": graph["support_parent"].tolist(),
        "home": int(graph["record_home"][0]),
        "subject": int(graph["record_subject"][0]),
    }
