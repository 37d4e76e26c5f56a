import json
import pickle

import pytest

import qagn
from qagn.records.record import parse_record
from tests.corpus.test_construct import DOCUMENTS, FACTS

NAMESAKES = {"Salt (film)": "Salt is a film.", "Salt (novel)": "Salt is a novel."}


@pytest.fixture
def sources(write):
    documents = [{"title": title, "text": text} for title, text in (DOCUMENTS | NAMESAKES).items()]
    facts = "subject,relation,object\n" + "".join(f"{s},{r},{o}\n" for s, r, o in FACTS)
    return {"corpus": write("corpus.jsonl", documents), "facts": write("facts.csv", facts)}


def test_a_query_alone_is_answered_with_evidence_that_names_its_documents(predict, write, sources):
    queries = ["Country old_mill", "country Far Keep", "country Atlantis", "country"]
    records = [{"query": query} for query in queries] + [{"query": "genre salt", "candidates": ["a", "b"]}]
    options = ["--corpus", sources["corpus"], "--facts", sources["facts"], "--explain"]
    hop, stated, unknown, bare, ambiguous = predict.rows(write("in.jsonl", records), *options, status=1)
    assert [row["answer"] for row in (hop, stated, unknown, bare)] == ["Northland", "Westhold", None, None]
    assert [(span["document"], span["title"]) for span in hop["evidence"]] == [
        ("1", "Old Mill (museum)"),
        ("2", "Brightwater"),
    ]
    assert all(DOCUMENTS[s["title"]][s["start"] : s["end"]] == s["text"] for s in hop["evidence"])
    assert ambiguous["code"] == "no_document" and "'Salt (film)' or 'Salt (novel)'" in ambiguous["error"]


def test_known_objects_are_guessed_among_only_when_asked(sources):
    predictor, records = qagn.Predictor.load(**sources), [{"query": "country Salt (film)"}]
    blank, guess = (next(predictor.predict(records, guess=guess)) for guess in (None, True))
    assert (blank.answer, guess.basis) == (None, "guessed")
    assert guess.answer in {known for _, relation, known in FACTS if relation == "country"}


def test_what_a_record_brings_is_kept_and_a_predictor_pickles_with_its_corpus(sources, predictor, examples):
    with_corpus = pickle.loads(pickle.dumps(qagn.Predictor.load("default", "cpu", **sources)))
    assert list(with_corpus.predict(examples)) == list(predictor.predict(examples))
    (row,) = with_corpus.predict([{"query": "country old mill", "candidates": ["Mars", "northland"]}])
    assert (row.answer, len(row.ranking)) == ("northland", 2)


def test_an_english_question_finds_the_document_that_it_names(sources):
    questions = ["Which land is Port Ash in?", "which land is port ash in?"]
    rows = list(
        qagn.Predictor.load(corpus=sources["corpus"]).predict([{"question": q} for q in questions], explain=True)
    )
    assert [row.evidence[0].title for row in rows] == ["Port Ash"] * 2


def test_changed_facts_start_a_job_afresh_and_an_input_is_never_its_output(predict, write, sources):
    arguments = [
        write("in.jsonl", [{"query": "country Old Mill"}, {}]),
        "--max-errors",
        0,
        "--corpus",
        sources["corpus"],
    ]
    predict(*arguments, "--facts", "facts.csv", "-o", "out.jsonl", status=2)
    write("facts.csv", "subject,relation,object\na,country,b\n")
    assert "afresh" in predict(*arguments, "--facts", "facts.csv", "-o", "out.jsonl", status=2).err
    assert "also an input" in predict(*arguments, "--facts", "facts.csv", "-o", sources["corpus"], status=2).err


@pytest.mark.parametrize(
    "fields",
    [
        {"_id": "x", "context": [["Ann", ["Ann is a poet.", " She is Irish."]]]},
        {"_id": "x", "context": [["Ann", ["Ann is a poet.", "She is Irish."]]]},
        {"id": "x", "context": {"title": ["Ann"], "sentences": [["Ann is a poet.", " She is Irish."]]}},
        {"id": "x", "paragraphs": [{"title": "Ann", "paragraph_text": "Ann is a poet. She is Irish."}]},
    ],
)
def test_the_published_multi_hop_forms_are_read(fields):
    record = parse_record(fields | {"question": "Who?"}, None, 1)
    assert (record.id, record.titles, record.supports) == ("x", ("Ann",), ("Ann is a poet. She is Irish.",))


def test_they_are_answered_from_a_store_too_and_scored_by_type(cli, write):
    context = [[title, [text]] for title, text in DOCUMENTS.items()]
    question = {
        "question": "Which country is Old Mill in?",
        "context": context,
        "answer": "the Northland",
        "type": "bridge",
    }
    cli(
        "build",
        write("in.json", json.dumps([question | {"_id": "a"}, {"_id": "b", **question, "context": [[1]]}])),
        "-o",
        "in.h5",
        status=1,
    )
    rows = cli.rows("predict", "in.json", "in.h5", "--top-k", 99, status=1)
    assert rows[1]["code"] == "wrong_type" and rows[0]["answer"] == rows[2]["answer"]
    assert rows[0]["ranking"] and rows[0]["ranking"] == rows[2]["ranking"]
    scores = json.loads(
        cli("evaluate", write("rows.jsonl", [rows[0] | {"answer": "Northland"}]), "in.h5", "--json").out
    )
    assert scores["relations"]["bridge"]["text"]["exact_match"] == 1


def test_a_subject_needs_no_page_of_its_own():
    texts = ["We bought Orvale Mill, which is in Velmor.", "Velmor is a town in Portugal.", "Oats grow in Spain."]
    predictor = qagn.Predictor.load(corpus=[{"id": f"note-{n}", "text": text} for n, text in enumerate(texts)])
    records = [
        {"query": f"country {subject}", "candidates": ["Spain", "Portugal"]} for subject in ("orvale mill", "Mars")
    ]
    found, unknown = predictor.predict(records, explain=True)
    assert (found.answer, found.evidence[-1].document, unknown.code) == ("Portugal", "note-1", "no_document")
