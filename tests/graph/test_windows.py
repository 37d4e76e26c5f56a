import random

import pytest

import qagn
from qagn import _core
from qagn.graph.builder import STRUCTURE_COLUMNS, WINDOW_COLUMNS, build_batches
from qagn.records.record import parse_record
from tests import generated


def built(record, wanted=WINDOW_COLUMNS):
    (batch,) = build_batches([parse_record(record, None, 0)], wanted)
    return batch.records[0], batch.columns


def paths(query, candidates, *supports):
    """Each path as the texts of its targets."""
    asked = "question" if query.endswith("?") else "query"
    record, columns = built({asked: query, "candidates": candidates, "supports": list(supports)})
    spans = zip(columns["window_support"], columns["window_target"], strict=True)
    targets = [record.supports[support][start:end] for support, (start, end) in spans]
    return {tuple(targets[window] for window in path if window >= 0) for path in columns["path_windows"]}


def readings(asked):
    """The words of each first and last hop."""
    _, columns = built({"question": asked, "candidates": ["x"], "supports": ["Orvale Mill is a mill."]})
    spelled = asked.lower().replace("_", " ").rstrip("?").split()
    by_hash = dict(zip(_core.word_hashes(spelled)[0][:, 0].tolist(), spelled, strict=True))
    words = [by_hash[row[0]] for row in columns["relation_hashes"].tolist()]
    hops = [" ".join(w for i, w in enumerate(words) if mask >> i & 1) for mask in columns["record_readings"][0]]
    return [hop for hop in zip(hops[::2], hops[1::2], strict=True) if hop[1]]


def test_paths_lead_from_the_subject_through_other_pages_or_sentences():
    pages = ["Orvale Mill is in Velmor.", "Velmor is a town in Portugal.", "Ostra is a town in Spain."]
    for supports in (pages, [" ".join(pages)]):
        assert ("Velmor", "Portugal") in paths("country Orvale Mill", ["Spain", "Portugal"], *supports)
    assert paths("country Orvale Mill", ["Spain", "Portugal"], *pages) == {("Velmor", "Portugal")}


def test_a_title_alone_makes_a_page_the_subjects():
    pages = {"title": "Orvale Mill (Velmor)", "text": "Built by Ana."}, {"title": "Ostra", "text": "Built by Ivo."}
    assert paths("builder Orvale Mill", ["Ana", "Ivo"], *pages) == {("Ana",)}
    assert paths("Who built Ostra?", ["Ana", "Ivo"], *pages) == {("Ivo",)}


@pytest.mark.parametrize(
    ("subject", "opening", "is_own"),
    [
        ("Zenthra", "Zenthra makes pumps, valves and pipes.", True),
        ("Zenthra", "Founded in 1990, Zenthra is a firm.", True),
        ("Zenthra", "Zenthra Ltd is a firm.", True),
        ("dan clark", "Daniel Gregory Clark (born 1976) is an actor.", True),
        ("Zenthra", "Zenthra Tower is a building.", False),
        ("Tokyo Tower", "Tokyo is a city.", False),
    ],
)
def test_a_namesakes_page_is_not_the_subjects(subject, opening, is_own):
    assert bool(paths(f"owner {subject}", ["Ivo"], f"{opening} The owner is Ivo.")) == is_own


def test_another_page_is_read_where_it_names_the_subject():
    assert paths("founder Zenthra", ["Ana Ruiz", "Cork"], "Ana Ruiz is from Cork. She founded Zenthra.") >= {("She",)}


def test_a_relation_may_name_its_hops():
    assert readings("country_of_birth Orvale Mill") == [("", "country of birth"), ("birth", "country")]
    assert readings("owner_city Orvale Mill") == [("", "owner city"), ("owner", "city"), ("city", "owner")]
    assert ("owner", "where was the born") in readings("Where was the owner of Orvale Mill born?")


def test_a_long_record_keeps_the_subjects_statements_and_drops_the_chains():
    pages = ["Orvale Mill is in Velmor, far from Spain.", "Velmor is a town in Portugal."]
    filler = "Ostra trades with Spain by road and by sea. " * 70
    assert paths("country Orvale Mill", ["Spain", "Portugal"], *pages, filler) == {("Spain",)}


def test_the_order_of_supports_changes_no_path():
    generator = random.Random(0)
    records = [*generated.questions(30, sentences=1), *(generated.tangled(generator) for _ in range(300))]
    found = 0
    for record in records:
        expected = paths(record["query"], record["candidates"], *record["supports"])
        assert paths(record["query"], record["candidates"], *reversed(record["supports"])) == expected
        found += len(expected)
    assert found > 300


def test_windows_are_made_only_for_a_model_that_reads_them(examples):
    assert not set(WINDOW_COLUMNS) & set(built(examples[0], STRUCTURE_COLUMNS)[1].arrays)


@pytest.mark.parametrize(
    ("text", "candidate", "mention"),
    [
        ("É in Portu-\ngal.", "Portugal", "Portu-\ngal"),
        ("In Por-\r\n  tugal.", "Portugal", "Por-\r\n  tugal"),
        ("A singer-\nsongwriter.", "singer-songwriter", "singer-\nsongwriter"),
        ("In Baden-\nWürttemberg.", "Baden-Württemberg", "Baden-\nWürttemberg"),
    ],
)
def test_a_word_that_a_line_break_split_is_found(text, candidate, mention):
    graph = qagn.build_graph({"query": "country x", "candidates": [candidate], "supports": [text]})
    assert [text[start:end] for start, end in zip(graph.start, graph.end, strict=True)] == [mention]
