import gzip
import json
import pickle
import random

import pytest

import qagn
from qagn.corpus.documents import Passage
from qagn.corpus.index import Corpus
from qagn.errors import ModelError
from qagn.evaluation.metrics import evaluate
from qagn.systems.retriever.loading import ready_retriever
from qagn.systems.system import Runtime
from tests.conftest import ROOT
from tests.loopback import local_cluster

WIKI, QUESTIONS = ROOT / "examples/wiki", ROOT / "examples/wiki-questions.jsonl"
SYLLABLES = ["ka", "vel", "mor", "dun", "shi", "tor", "bra", "lin", "zu", "pem", "ost", "gri"]


def world(count, seed=0):
    """Firms, their founders and the founders' towns, in which no passage but a firm's own says anything of it."""
    generator = random.Random(seed)
    names = iter(
        generator.sample([(a + b + c).title() for a in SYLLABLES for b in SYLLABLES for c in SYLLABLES], 4 * count)
    )
    documents, questions = [], []
    for number in range(count):
        firm, person, town = f"{next(names)} Works", f"{next(names)} {next(names)}", next(names)
        texts = {
            firm: f"{firm} makes valves. It was founded by {person} in {1900 + number % 90}.",
            person: f"{person} was an engineer, born in {town}.",
            town: f"{town} is a port with a population of {1000 + number}.",
        }
        documents += [{"id": title, "title": title, "text": text} for title, text in texts.items()]
        question = f"What is the population of the birthplace of the founder of {firm}?"
        questions.append({"id": number, "question": question, "supporting_documents": list(texts)})
    return documents, questions


@pytest.fixture(scope="module")
def system():
    return ready_retriever(Runtime())


@pytest.mark.parametrize("titled", [True, False])
def test_three_hops_are_followed_with_or_without_titles_and_in_any_case(titled):
    documents, questions = world(150)
    retriever = qagn.Retriever([d if titled else {"id": d["id"], "text": d["text"]} for d in documents], threads=1)
    rows = list(retriever.retrieve(questions[:40]))
    for question, row in zip(questions, rows, strict=False):
        firm, person, town = question["supporting_documents"]
        via = {passage.document: passage.via for passage in row.passages}
        assert (via[firm], via[person], via[town]) == (None, firm, person)
    for respell in (str.lower, str.upper):
        again = pickle.loads(pickle.dumps(retriever)).retrieve([respell(q["question"]) for q in questions[:40]])
        assert [row.passages for row in again] == [row.passages for row in rows]


def test_a_hyperlink_leads_to_a_page_that_the_text_does_not_name(system):
    fillers = [Passage(d["id"], d["title"], d["text"], 0) for d in world(40)[0]]
    start = Passage("a", "Heron", "The Heron pump is maintained by this team.", 0, ("b",))
    corpus = Corpus.of_passages([start, Passage("b", "Platform", "Meets on Mondays.", 0), *fillers])
    (hits,) = system.search(["When does the team that maintains the Heron pump meet?"], [corpus], 2)
    assert [(hit.number, hit.via) for hit in sorted(hits)] == [(0, None), (1, 0)]


def test_a_question_is_scored_alike_alone_and_in_a_batch(system):
    documents, questions = world(30)
    small, large = Corpus(documents[:4]), Corpus(documents)
    asked = [questions[0]["question"], "valves", " ".join(d["text"] for d in documents), "?", "the", "東京", "\0"]
    corpora = [small, large, large, small, large, large, Corpus.of_passages([Passage("0", "", "", 0)])]
    for question, corpus, hits in zip(asked, corpora, system.search(asked, corpora, 4), strict=True):
        (alone,) = system.search([question], [corpus], 4)
        assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in alone], abs=1e-4)
        assert len({hit.number for hit in hits}) == len(hits) <= len(corpus)


def test_a_long_list_goes_on_past_the_gathered_passages(system):
    (hits,) = system.search(["engineer"], [Corpus(world(100)[0])], 80)
    assert len({hit.number for hit in hits}) == 80 and all(hit.number % 3 == 1 for hit in hits[48:])


def test_an_identifier_is_one_word_and_a_relation_is_several():
    texts = ["Restart pay_api with care.", "Pay for the api monthly.", "Her place of birth is Velmor.", "She sings."]
    rows = qagn.Retriever([{"text": text} for text in texts]).retrieve(["pay_api", {"query": "place_of_birth her"}], 1)
    assert [row.passages[0].text for row in rows] == [texts[0], texts[2]]


def test_the_example_wiki_is_searched_from_a_copied_index_and_scored(cli, tmp_path):
    assert "passages indexed" in cli("index", WIKI, "-o", "wiki.index").err
    cli("retrieve", QUESTIONS, "--corpus", "wiki.index", "-o", "rows.jsonl")
    rows = list(map(json.loads, (tmp_path / "rows.jsonl").read_bytes().splitlines()))
    assert list(rows[0]) == ["id", "passages"]
    assert list(rows[0]["passages"][0]) == ["document", "title", "text", "score", "via"]
    from_folder = qagn.Retriever(WIKI).retrieve(map(json.loads, QUESTIONS.read_bytes().splitlines()))
    assert [row.passages[0].text for row in from_folder] == [row["passages"][0]["text"] for row in rows]
    assert "recall at 5 100.00" in cli("evaluate", "rows.jsonl", QUESTIONS).out.decode()
    assert "is an index already" in cli("index", "wiki.index", "-o", "again.index", status=2).err
    assert "can't write .jsonl" in cli("index", WIKI, "-o", "rows.jsonl", status=2).err


def test_own_supports_are_ranked_with_error_rows_and_into_parquet(cli, write, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    supports = ["Oats make porridge.", "Velmor is in Portugal.", "Orvale Mill stands in Velmor."]
    records = [{"id": 1, "query": "country Orvale Mill", "supports": supports}, {"question": "Who?"}, {}]
    cli("retrieve", write("in.jsonl", records), "--top-k", 2, "-o", "out.parquet", status=1)
    ranked, bare, empty = parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert [(p["document"], p["via"]) for p in ranked["passages"]] == [("2", None), ("1", "2")]
    assert (bare["code"], empty["code"]) == ("no_supports", "missing_query")


def test_a_job_resumes_until_a_document_changes_and_names_what_it_skips(cli, write):
    write("wiki/a.md", "# Mill\nIt grinds oats.")
    write("wiki/b.jsonl", "{oops\n")
    source = write("in.jsonl", [{"question": "What grinds oats?"}, {}])
    arguments = ["retrieve", source, "--corpus", "wiki", "--max-errors", 0, "-o", "out.jsonl"]
    assert cli(*arguments, status=2).err.startswith(f"{source.parent / 'wiki/b.jsonl'}:1")
    assert "resuming after 2" in cli(*arguments, status=2).err
    write("wiki/a.md", "# Mill\nIt grinds rye.")
    assert "afresh" in cli(*arguments, status=2).err


def test_a_cluster_gives_the_same_rows(cli):
    with local_cluster(1) as cluster:
        rows = cli.rows("retrieve", QUESTIONS, "--corpus", WIKI, "--scheduler", cluster.scheduler_address)
    local = qagn.Retriever(WIKI).retrieve(map(json.loads, QUESTIONS.read_bytes().splitlines()))
    assert [row["passages"][0]["text"] for row in rows] == [row.passages[0].text for row in local]


def test_a_model_that_answers_is_no_retriever():
    with pytest.raises(ModelError, match="is no retriever"):
        qagn.Retriever(model="default")


def test_it_is_trained_on_labelled_passages_and_its_export_finds_the_same(cli, write, tmp_path):
    documents, questions = world(120)
    corpus, valid = write("corpus.jsonl", documents), write("valid.jsonl", questions[100:])
    train = write("train.jsonl", [*questions[:100], {"question": "Unlabelled?"}])
    options = ["--preset", "retriever", "--set", f"corpus={corpus}", "--set", "batch_size=8", "--set", "epochs=3"]
    assert "1 no_answer" in cli("train", train, "--valid", valid, *options, "--threads", 1, "-o", "mine", status=1).err
    assert str(tmp_path) not in (tmp_path / "mine/config.json").read_text()
    cli("export", "mine", "-o", "mine.pt")
    folder, export = (
        list(qagn.Retriever(corpus, model=tmp_path / name).retrieve(questions[100:], 3)) for name in ("mine", "mine.pt")
    )
    assert folder == export
    assert evaluate(write("rows.jsonl", [row.to_dict() for row in export]), valid)["recall"][-1]["recall"] == 1


def test_with_no_corpus_training_pools_the_records_own_supports(write, tmp_path):
    from qagn.records.progress import Progress
    from qagn.training.presets import configure
    from qagn.training.run import train

    documents, questions = world(20)
    records = []
    for number, question in enumerate(questions):
        context = [[d["title"], [d["text"]]] for d in documents[3 * number : 3 * number + 6]]
        facts = [[title, 0] for title in question["supporting_documents"]]
        records.append({"question": question["question"], "context": context, "supporting_facts": facts})
    files = [write("train.jsonl", records)]
    settings = configure(None, ["epochs=1"], ROOT / "qagn/bundled/retriever")
    options = {"init": ROOT / "qagn/bundled/retriever", "device": Runtime().device, "progress": Progress()}
    trained = train(files, files, tmp_path / "mine", *settings, **options)
    assert trained.questions == 40 and trained.metrics[-1]["valid_accuracy"] > 0.95


def test_real_questions_keep_their_recall(data, write):
    """On tuning questions, among their own passages pooled."""
    with gzip.open(data / "multihop/tune/hotpotqa.jsonl.gz") as file:
        records = [json.loads(next(file)) for _ in range(300)]
    corpus = {title: "".join(sentences) for record in records for title, sentences in record["context"]}
    rows = qagn.Retriever([{"title": title, "text": text} for title, text in corpus.items()]).retrieve(records)
    scores = evaluate(write("rows.jsonl", [row.to_dict() for row in rows]), write("gold.jsonl", records))
    assert scores["recall"][-1]["recall"] > 0.96
