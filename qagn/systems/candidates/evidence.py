"""What shows how a candidate was chosen: the chain of mentions that leads to it, and the graph."""

import itertools
from typing import Any

import numpy as np

from qagn.graph.batch import Batch
from qagn.graph.columns import Array, Columns
from qagn.records.rows import Evidence

_MOST_NODES_DRAWN = 600


def evidence(batch: Batch, best: Array, stated: Array, node_scores: Array, path_odds: Array) -> list[list[Evidence]]:
    """For each record's `best` candidate, the chain that leads to it; or, if it is `stated` or has none, a statement.

    Here a place is a row of record, support, start and end.
    """
    graphs = batch.columns
    entities = np.where(best >= 0, graphs["name_entity"][graphs["name_offsets"][:-1] + best], -1)
    places = _chains(graphs, np.where(stated, -1, entities), node_scores)
    if len(path_odds):
        entities[places[:, 0]] = -1
        places = np.concatenate([places, _statements(graphs, entities, path_odds)])
    places = places[places[:, 0].argsort(kind="stable")]
    found = Evidence.at_each(list(map(batch.records.__getitem__, places[:, 0].tolist())), places[:, 1:])
    bounds = places[:, 0].searchsorted(np.arange(len(best) + 1)).tolist()
    return [found[start:stop] for start, stop in itertools.pairwise(bounds)]


def _chains(graphs: Columns, entities: Array, node_scores: Array) -> Array:
    """The places of the subject, each link and the topic that it leads to, and the entity. -1 is no entity.

    The entity's mention is the one that the model scored highest, which is the one that equation 8 used.
    """
    owner = _owners(graphs, "node")
    document, entity = graphs["node_document"], graphs["node_entity"]

    def places_of(nodes: Array) -> Array:
        return np.column_stack([owner[nodes], document[nodes], graphs["node_start"][nodes], graphs["node_end"][nodes]])

    def topics_of(records: Array, supports: Array) -> Array:
        return np.column_stack(
            [records, supports, graphs["support_topic"][graphs["support_offsets"][records] + supports]]
        )

    mentions = np.flatnonzero(entity == entities[owner])
    best = _first_of_each(mentions, owner, -node_scores[mentions])
    chosen = np.full(len(entities), -1)
    chosen[owner[best]] = best
    # A pronoun proves nothing alone, so the name that it stands for is shown.
    is_beside = document[mentions] == document[chosen[owner[mentions]]]
    named = mentions[is_beside & (graphs["node_exact"][mentions] > 0)]
    backwards = [places_of(_first_of_each(named, owner, named != chosen[owner[named]]))]

    records, supports = owner[best], document[best]
    while len(records):
        rows = graphs["support_offsets"][records] + supports
        linked = graphs["support_parent"][rows] >= 0
        backwards.append(topics_of(records[linked], supports[linked]))
        records, supports = records[linked], graphs["support_parent"][rows[linked]]
        backwards.append(np.column_stack([records, supports, graphs["support_anchor"][rows[linked]]]))

    homes = np.where(chosen >= 0, graphs["record_home"], -1)
    subjects = _first_of_each(
        np.flatnonzero((entity == graphs["record_subject"][owner]) & (document == homes[owner])), owner
    )
    homes[owner[subjects]] = -1
    backwards += [places_of(subjects), topics_of(np.flatnonzero(homes >= 0), homes[homes >= 0])]
    return _distinct(np.concatenate(backwards))[::-1]


def _statements(graphs: Columns, entities: Array, path_odds: Array) -> Array:
    """The places of each source and target, on the path that the reader finds likeliest to state the entity."""
    owner = _owners(graphs, "path")
    paths = np.flatnonzero(graphs["path_entity"] == entities[owner])
    paths = _first_of_each(paths, owner, -path_odds[paths])
    windows = graphs["path_windows"][paths]
    records = owner[paths[(windows >= 0).nonzero()[0]]]
    rows = windows[windows >= 0] + graphs["window_offsets"][records]
    ends = [
        np.column_stack([records, graphs["window_support"][rows], graphs[column][rows]])
        for column in ("window_source", "window_target")
    ]
    return _distinct(np.stack(ends, 1).reshape(-1, 4))


def _owners(graphs: Columns, level: str) -> Array:
    return np.arange(len(graphs)).repeat(graphs.sizes(level))


def _first_of_each(rows: Array, owner: Array, *keys: Array) -> Array:
    """Of each record's rows, the first of those with the least key."""
    rows = rows[np.lexsort((*keys, owner[rows]))]
    return rows[np.diff(owner[rows], prepend=-1) > 0]


def _distinct(places: Array) -> Array:
    """The first of each that isn't empty."""
    order = np.lexsort(places.T)
    is_first = np.ones(len(places), bool)
    is_first[order[1:]] = np.diff(places[order], axis=0).any(1)
    return places[is_first & (places[:, 2] < places[:, 3])]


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
