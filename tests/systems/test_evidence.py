"""A batch's evidence, against a plain statement of it for one record."""

import random

import numpy as np

from qagn import _core
from qagn.graph.builder import build_batches
from qagn.records.record import parse_record
from qagn.systems.candidates.evidence import evidence
from tests import generated


def evidence_spans(graphs, record, candidate, node_scores):
    nodes = slice(*graphs["node_offsets"][record : record + 2])
    supports = slice(*graphs["support_offsets"][record : record + 2])
    document, entity, start, end = (graphs[f"node_{name}"][nodes] for name in ("document", "entity", "start", "end"))
    parent, anchor, topic = (graphs[f"support_{name}"][supports].tolist() for name in ("parent", "anchor", "topic"))

    def span(node):
        return int(document[node]), int(start[node]), int(end[node])

    mentions = np.flatnonzero(entity == graphs["name_entity"][graphs["name_offsets"][record] + candidate])
    if not len(mentions):
        return []
    best = mentions[node_scores[nodes][mentions].argmax()]
    support = int(document[best])
    named = mentions[(document[mentions] == support) & graphs["node_exact"][nodes][mentions].view(bool)]
    backwards = [span(best if best in named else named[0])]
    while parent[support] >= 0:
        backwards += [(support, *topic[support]), (parent[support], *anchor[support])]
        support = parent[support]
    if (home := int(graphs["record_home"][record])) >= 0:
        subjects = np.flatnonzero((entity == graphs["record_subject"][record]) & (document == home))
        backwards.append(span(subjects[0]) if len(subjects) else (home, topic[home][0], topic[home][1]))
    return [found for found in reversed(dict.fromkeys(backwards)) if found[1] < found[2]]


def statement_spans(graphs, record, candidate, path_odds):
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


def quoted(record, support, start, end):
    text, first = record.supports[support], max(0, start - 600)
    near = text[first : end + 600]
    spans = [(a, b) for a, b in _core.sentences(near) if first + a < end and first + b > start]
    return support, start, end, text[start:end], near[spans[0][0] : spans[-1][1]]


def test_it_is_each_records_own_chain_or_statement(examples):
    generator, numbers = random.Random(0), np.random.default_rng(0)
    endless = {"query": "country ré", "candidates": ["Öl"], "supports": ["Ré " + "é, " * 300 + "Öl" + " é" * 400]}
    records = [*examples * 8, *generated.questions(40), endless, *(generated.tangled(generator) for _ in range(400))]
    (batch,) = build_batches([parse_record(record, None, 0) for record in records], node_budget=10**9)
    graphs = batch.columns
    best, stated = numbers.integers(graphs.candidate_counts()), numbers.random(len(records)) < 0.3
    node_scores, path_odds = (numbers.integers(3, size=len(graphs[f"{of}_entity"])) for of in ("node", "path"))

    found = evidence(batch, best, stated, node_scores, path_odds)
    for index, record in enumerate(batch.records):
        spans = [] if stated[index] else evidence_spans(graphs, index, best[index], node_scores)
        spans = spans or statement_spans(graphs, index, best[index], path_odds)
        pieces = [(e.support, e.start, e.end, e.text, e.sentence) for e in found[index]]
        assert pieces == [quoted(record, *span) for span in spans]
    assert max(map(len, found)) >= 4 and any(found[index] for index in np.flatnonzero(stated))
