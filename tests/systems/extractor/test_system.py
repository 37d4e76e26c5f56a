import json
import os
from collections import defaultdict

import pytest

import qagn
from qagn.evaluation.text import plain_words
from tests.conftest import ROOT
from tests.systems.extractor import invented


def test_answers_that_rules_once_got_wrong_are_right_and_stand_in_their_evidence(reading):
    records = list(map(json.loads, (ROOT / "tests/systems/extractor/cases.jsonl").read_bytes().splitlines()))
    rows = list(reading.predict(records, explain=True))
    assert {row.id: row.answer for row in rows} == {record["id"]: record["answer"] for record in records}
    for row, record in zip(rows, records, strict=True):
        assert (row.basis == "none") == (row.answer is None) == (not row.evidence)
        for step in row.evidence:
            assert record["supports"][step.support][step.start : step.end] == step.text
            assert step.text in step.sentence


def test_sides_that_end_in_a_common_noun_are_compared_in_their_units(reading):
    supports = ["The Kiko crate weighs 900 g.", "The Bolo crate weighs 2 kg."]
    (row,) = reading.predict(
        [{"question": "Which is heavier, the Kiko crate or the Bolo crate?", "supports": supports}]
    )
    assert (row.answer, row.basis) == ("Bolo crate", "inferred")


def test_it_reads_unseen_pages_and_declines_a_neighbours_fact(reading):
    records, right = invented.records(), defaultdict(list)
    for record, row in zip(records, reading.predict(records), strict=True):
        right[record["kind"]].append(plain_words(row.answer or "") == plain_words(record["answer"] or ""))
    shares = {kind: sum(marks) / len(marks) for kind, marks in right.items()}
    assert shares["one hop"] >= 0.75 and shares["two hops"] >= 0.75 and shares["neighbour"] >= 0.85, shares


def test_the_example_wiki_is_answered_with_the_documents_of_each_hop(reading):
    questions = list(map(json.loads, (ROOT / "examples/wiki-questions.jsonl").read_bytes().splitlines()))
    rows = list(qagn.Predictor.load(corpus=ROOT / "examples/wiki", threads=1).predict(questions, explain=True))
    right = [
        plain_words(r.answer or "") == plain_words(q["answer"] or "") for r, q in zip(rows, questions, strict=True)
    ]
    assert sum(right) >= 0.8 * len(right)
    assert [step.document for step in rows[13].evidence] == questions[13]["supporting_documents"]


def test_known_objects_lend_their_spelling_and_exclude_nothing(reading, write):
    facts = write(
        "facts.csv", "subject,relation,object\nA,country,United Kingdom\nB,country,United States of America\n"
    )
    records = [
        {"query": "country Zenthra", "supports": ["Zenthra is a firm headquartered in Dublin, Ireland."]},
        {"query": "country Zenthra", "supports": ["Zenthra is an American firm."]},
    ]
    rows = qagn.Predictor.load(facts=facts, corpus=[{"text": "Oats."}], threads=1).predict(records)
    assert [(row.answer, row.basis) for row in rows] == [("Ireland", "stated"), ("United States of America", "stated")]


def test_odd_records_get_no_answer_or_an_error_and_spoil_no_other(reading):
    supports = ["Zenthra is owned by Acme."]
    odd = ["?", "Who owns §?", "Who owns \\1 (Zenthra?", "Is it or?", "owner", "Who is " + "the boss of " * 150 + "X?"]
    records = [{"question": question, "supports": texts} for question in odd for texts in (["", " "], supports)]
    records += [
        {"question": "Who " * 600, "supports": supports},
        {"question": "Who owns Zenthra?", "supports": supports},
    ]
    *rows, too_long, good = reading.predict(records, explain=True)
    assert not any(row.error for row in rows)
    assert all(row.answer is None for row, record in zip(rows, records, strict=False) if record["supports"] != supports)
    assert (too_long.code, good.answer) == ("too_large", "Acme")


def test_offline_only_a_record_without_candidates_needs_the_download(predict, write, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    record = {"query": "owner Zenthra", "supports": ["Zenthra is owned by Acme."]}
    assert predict.rows(write("given.jsonl", [record | {"candidates": ["Acme"]}]), env=offline)[0]["answer"] == "Acme"
    message = predict(write("open.jsonl", [record]), env=offline, status=2).err
    assert message.count("hf download deepset/tinyroberta-squad2") == 1


def test_it_learns_from_squads_and_hotpots_own_files_and_its_export_answers_alike(cli, write, tiny_base, tmp_path):
    text = invented.LINKED_PAGES["Talia Brosk"]
    asked = {"Where was Talia Brosk born?": "Emmerly", "Who is Talia Brosk married to?": "Jon Avery"}
    qas = [{"id": q, "question": q, "answers": [{"text": a, "answer_start": text.index(a)}]} for q, a in asked.items()]
    qas.append({"id": "x", "question": "When did Talia Brosk die?", "answers": [], "is_impossible": True})
    articles = [{"title": "Talia_Brosk", "paragraphs": [{"qas": qas * 4, "context": text}]}]
    squad = write("train-v2.0.json", json.dumps({"version": "v2.0", "data": articles}))
    context = [[title, [text]] for title, text in invented.LINKED_PAGES.items()]
    polar = {"_id": "h", "question": "Is Kestle a town?", "answer": "yes", "supporting_facts": [["Kestle", 0]]}
    hotpot = write(
        "hotpot.json", json.dumps([polar | {"context": context}, polar | {"context": context, "answer": "Oz"}])
    )
    settings = [f"base={tiny_base}", "epochs=30", "patience=0", "learning_rate=0.02", "rank=8"]
    options = [part for setting in settings for part in ("--set", setting)]
    trained = cli(
        "train",
        squad,
        hotpot,
        "--valid",
        squad,
        "--preset",
        "extractor",
        *options,
        "--threads",
        1,
        "-o",
        "mine",
        status=1,
    )
    assert "hotpot.json:1: no answer stands word for word in the supports" in trained.err
    cli("export", "mine", "-o", "mine.pt")

    records = [{"question": qa["question"], "supports": [["Talia Brosk", text]]} for qa in qas]
    folder, export = (
        list(qagn.Predictor.load(tmp_path / model, precision="float32", threads=1).predict(records))
        for model in ("mine", "mine.pt")
    )
    assert [row.answer for row in folder] == [row.answer for row in export] == [*asked.values(), None]
    assert [row.probability for row in export] == pytest.approx([row.probability for row in folder], abs=1e-3)
