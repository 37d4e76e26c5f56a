"""Slow, simple statements of the definitions, which the fast code is held to."""

import re
import unicodedata

import numpy as np
import torch

from qagn.graph.builder import build_batches
from qagn.records.record import parse_record
from qagn.systems.graph.system import GraphSystem

RELATIONS = ("doc", "match", "coref", "complement")


def fold(text):
    return "".join(c for c in unicodedata.normalize("NFKD", text).casefold() if not unicodedata.combining(c))


def tokens(text):
    """(word, start, end), for precomposed Latin text and Chinese characters."""
    return [(fold(m[0]), m.start(), m.end()) for m in re.finditer(r"[一-鿿]|[^\W一-鿿]+|\S", text)]


def exact_mentions(record):
    """(document, entity, position, start, end) of every mention, sorted."""
    names = [[word for word, _, _ in tokens(n)] for n in [*record["candidates"], record["query"].partition(" ")[2]]]
    found = []
    for document, support in enumerate(record["supports"]):
        split = tokens(support)
        for entity, name in enumerate(names):
            for at in range(len(split)):
                if name and names.index(name) == entity and [word for word, _, _ in split[at : at + len(name)]] == name:
                    found.append((document, entity, at, split[at][1], split[at + len(name) - 1][2]))
    return sorted(found)


def adjacency(graph):
    """[4, nodes, nodes] booleans."""
    same = [column[:, None] == column for column in (graph.document, graph.entity, graph.chain)]
    doc, match, coref = same[0], same[1] & graph.exact[:, None] & graph.exact, same[2] & (graph.chain >= 0)
    return np.stack([doc, match, coref, ~(doc | match | coref)]) & ~np.eye(len(graph), dtype=bool)


def equation_2(layer, h, graph):
    """One graph's update in float64, from dense matrices."""
    edges = torch.from_numpy(adjacency(graph)).double()
    means = edges / edges.sum(2, keepdim=True).clamp(min=1)
    out = h @ layer.self_loop.weight.double().T + layer.self_loop.bias.double()
    return out + sum(means[r] @ h @ getattr(layer, name).weight.double().T for r, name in enumerate(RELATIONS))


def tensors(records):
    (batch,) = build_batches([parse_record(record, None, 0) for record in records], node_budget=10**9)
    return {name: torch.from_numpy(values) for name, values in batch.columns.arrays.items()}


def graph_module(**settings):
    return GraphSystem(GraphSystem.Config(**settings)).build()
