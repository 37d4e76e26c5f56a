import itertools
import json
import math
from unittest import mock

import pytest
import torch

import qagn
from qagn.cli.main import run
from qagn.systems.generative.excerpts import END, Excerpts
from qagn.systems.generative.mhpgm import Attend
from qagn.systems.generative.pointer import Memory, PointerGenerator
from qagn.systems.generative.vocabulary import Vocabulary
from qagn.systems.saving import BUNDLED, load_folder
from tests import generated
from tests.conftest import ROOT
from tests.encoders import tiny

pytestmark = pytest.mark.xdist_group("mhpgm")  # so that one worker trains the model that these share
TRIPLES = "AtLocation\tlive\ttown\nHasA\ttown\tmarket\nIsA\tmarket\tplace\nRelatedTo\tplace\ttown\nIsA\tfeel\tmarket\n"


def train(folder, count, *settings):
    for name, seed, size in [("train", 0, count), ("valid", 1, 8)]:
        (folder / name).write_bytes(generated.jsonl(generated.stories(size, seed)))
    (folder / "triples").write_text(TRIPLES)
    settings = ["width=32", "layers=1", "bfloat16=false", "batch_size=16", f"conceptnet={folder}/triples", *settings]
    arguments = [
        "train",
        f"{folder}/train",
        "--valid",
        f"{folder}/valid",
        "--preset",
        "mhpgm-noic",
        "-o",
        f"{folder}/model",
    ]
    assert run([*arguments, *(part for setting in settings for part in ("--set", setting))]) == 0
    (folder / "triples").unlink()  # the model keeps its own copy
    return folder / "model"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    settings = ["encoder=none", "epochs=6", "learning_rate=0.01", "vocabulary=20", "answer_vocabulary=4"]
    return train(tmp_path_factory.mktemp("reader"), 400, *settings)


def test_it_copies_words_it_has_never_seen_and_writes_words_the_context_lacks(model):
    records = generated.stories(60, seed=2)
    rows = list(qagn.Predictor.load(model).predict(records, explain=True))
    assert sum(row.answer == record["answers"][0] for row, record in zip(rows, records, strict=True)) >= 54
    assert "happy" in {row.answer for row in rows} and not any(row.seen_in_training for row in rows)
    for row, record in zip(rows, records, strict=True):
        assert all(
            record["supports"][e.support][e.start : e.end] == e.text and e.text in row.answer for e in row.evidence
        )
    assert ["live", "AtLocation", "town", "HasA", "market", "IsA", "place", "RelatedTo", "town"] in rows[1].paths


def test_the_bundled_reader_answers_the_example_stories(cli, tmp_path):
    pytest.importorskip("transformers")
    cli("predict", ROOT / "examples/stories.jsonl", "--model", "reader", "-o", "rows")
    answers = [json.loads(line)["answer"] for line in (tmp_path / "rows").read_bytes().splitlines()]
    assert answers == ["to relight the lamp", "a new boat"]
    assert sum(file.stat().st_size for file in (BUNDLED / "reader").iterdir()) <= 10e6


def test_candidates_are_ranked_by_generation_probability_whatever_the_batch(model):
    predictor, (_, record) = qagn.Predictor.load(model), generated.stories(2, seed=3)
    beam = next(predictor.predict([record])).ranking
    offered = record | {"candidates": [*(f"other{n}" for n in range(40)), *(entry.candidate for entry in beam[:2])]}
    others = [{"question": "Who?"}, {"query": "a", "candidates": ["b"]}, {"question": "?", "supports": [""]}, 3]
    rows = list(predictor.predict([*others, *generated.questions(2), offered, record], top_k=99))
    assert [row.code for row in rows[:4]] == ["no_supports", None, None, "wrong_type"]
    ranked = {entry.candidate: entry.probability for entry in rows[-2].ranking}
    assert ranked[beam[1].candidate] / ranked[beam[0].candidate] == pytest.approx(
        beam[1].probability / beam[0].probability, 1e-3
    )
    assert [e.probability for e in rows[-1].ranking] == pytest.approx([e.probability for e in beam], 1e-3)


@pytest.mark.parametrize("joined", [False, True])
def test_a_long_context_is_encoded_only_where_it_bears_on_the_question(model, joined):
    predictor, (_, record) = qagn.Predictor.load(model), generated.stories(2, seed=3)
    filler = [f"Rain fell on the hills for {n} days." for n in range(6000)]
    supports = [*filler[:4000], "é" * 99_000, *filler[4000:5000], *record["supports"], *filler[5000:]]
    supports = [" ".join(supports)] if joined else supports
    with mock.patch.object(Excerpts, "_split", autospec=True, side_effect=Excerpts._split) as split:
        row, blank = predictor.predict([record | {"supports": s} for s in (supports, [" " * 99_000])], explain=True)
    assert sum(len(text) for call in split.call_args_list for text in call.args[1]) < 9000
    assert row.answer == record["answers"][0] and row.evidence and blank.answer
    assert all(supports[e.support][e.start : e.end] == e.text and e.text in row.answer for e in row.evidence)


def test_the_export_answers_a_store_alike_and_is_scored(model, cli, write):
    records = generated.stories(10, seed=2)
    cli("export", model, "-o", "model.pt")
    cli("build", write("in.jsonl", records), "-o", "in.h5")
    rows = cli.rows("predict", "in.h5", "--model", "model.pt", "--explain")
    expected = qagn.Predictor.load(model).predict(records, explain=True)
    assert [(row["answer"], row.get("paths")) for row in rows] == [(row.answer, row.paths) for row in expected]
    scores = json.loads(cli("evaluate", write("rows.jsonl", rows), "in.jsonl", "--json").out)
    assert scores["text"]["f1"] > 0.7 and scores["overlap"]["rouge_l"] > 0.7


@pytest.mark.parametrize(
    "setting",
    ["encoder=static", "encoder={}", "self_attention=false", "commonsense=random", "commonsense=single-hop", "beam=1"],
)
def test_each_ablation_trains_and_answers(setting, tmp_path):
    setting = setting.format(tiny.elmo(tmp_path))
    model = train(tmp_path, 8, "encoder=none", "epochs=1", "bfloat16=true", setting)
    row = next(qagn.Predictor.load(model).predict(generated.stories(2)[1:], explain=True))
    assert row.answer and row.seen_in_training and len(row.ranking) == (1 if setting == "beam=1" else 4)
    assert {len(path) for path in row.paths or ()} == (
        {3} if "hop" in setting else set() if "random" in setting else {9}
    )


def test_a_model_trained_on_few_answers_writes_only_words_that_it_can_spell(tmp_path):
    model = train(tmp_path, 8, "encoder=none", "epochs=1", "beam=64")
    row = next(qagn.Predictor.load(model).predict([{"question": "Who?", "supports": ["Nobody."]}], top_k=64))
    assert len(row.ranking) == 64 and all(entry.candidate for entry in row.ranking)


def test_embeddings_start_from_numberbatch(write, tmp_path):
    vectors = write(
        "vectors.txt", "5 2\n/c/fr/town 9 9\n/c/en/tówn 0 9\n/c/en/town 1 0\n/c/en/tōwn 0 9\n/c/en/ice_cream 0 1\n"
    )
    reader = load_folder(train(tmp_path, 8, "encoder=none", "epochs=1", "learning_rate=0", f"numberbatch={vectors}"))
    first, second = reader.module.network.decoder.vocabulary(
        torch.tensor(qagn._core.word_hashes(["town"])[0][0, 0])
    ).tolist()
    assert first > 0 == second


def test_attention_is_the_slides_trilinear_form():
    torch.manual_seed(0)
    attend, c, v, mask = Attend(4), torch.randn(1, 3, 4), torch.randn(1, 5, 4), torch.arange(5)[None] < 4
    torch.nn.init.normal_(attend.w_2)
    w_1 = torch.randn(4)
    s = torch.tensor([[w_1 @ i + attend.w_2.data @ j + attend.w_3.data @ (i * j) for j in v[0, :4]] for i in c[0]])
    torch.testing.assert_close(attend(c, v, mask)[0], s.softmax(1) @ v[0, :4])


@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_a_wide_beam_finds_what_scoring_every_answer_does(seed):
    torch.manual_seed(seed)
    vocabulary = Vocabulary(4, 4, 0)
    vocabulary.assign({10: "a", 11: "b"}, [])
    decoder = PointerGenerator(vocabulary, width=4, written=4, dropout=0)
    memory = Memory(torch.randn(1, 6, 4), torch.tensor([[12, 11, 12, 13, END, 0]]), torch.randn(1, 4))
    answers = [[*words, END, 0, 0][:4] for n in (1, 2, 3) for words in itertools.product([10, 11, 12, 13], repeat=n)]
    scores = decoder(memory, torch.tensor([answers]))[0]
    tokens, totals = decoder.search(memory, 100, 3, 0)
    torch.testing.assert_close(totals[0, :84], scores.sort(descending=True)[0])
    best = torch.cat([vocabulary.hashes, memory.words[0]])[tokens[0, 0]]
    assert (best[best != END].tolist(), totals[0, 84]) == ([w for w in answers[scores.argmax()] if w > END], -math.inf)


def plain_search(decoder, memory, beam, most_tokens, length_penalty):
    """Scores every continuation of every answer from its start."""
    words, kept = sorted({10, 11, *memory.words[0].tolist()} - {0, END}), [(0, [])]
    for step in range(most_tokens + 1):
        choices = words * (step < most_tokens) + [END] * (step > 0)
        answers = [a + tail for _, a in kept for tail in ([[]] if END in a else [[word] for word in choices])]
        totals = decoder(memory, torch.tensor([[a + [0] * (step + 1 - len(a)) for a in answers]]))[0].tolist()
        kept = sorted(zip(totals, answers, strict=True), key=lambda p: -p[0] / len(p[1]) ** length_penalty)[:beam]
    return kept


@pytest.mark.parametrize("beam", [1, 3])
@torch.no_grad()
def test_a_batch_whose_answers_end_at_different_steps_is_searched_as_each_record_is_plainly(beam):
    torch.manual_seed(1)
    vocabulary = Vocabulary(4, 4, 0)
    vocabulary.assign({10: "a", 11: "b"}, [])
    decoder = PointerGenerator(vocabulary, width=4, written=4, dropout=0)
    lengths, places = torch.randint(1, 7, [12, 1]), torch.arange(7)
    words = torch.where(places < lengths, torch.randint(11, 16, [12, 7]), END * (places == lengths))
    memory = Memory(3 * torch.randn(12, 7, 4), words, torch.randn(12, 4))
    tokens, totals = decoder.search(memory, beam, 5, 0.5)
    assert len(set((tokens != END).sum(2).amax(1).tolist())) > 2
    for index in range(12):
        expected = plain_search(decoder, Memory(*(part[index, None] for part in memory)), beam, 5, 0.5)
        written = torch.cat([vocabulary.hashes, words[index]])[tokens[index]].tolist()
        assert [answer[: answer.index(END) + 1] for answer in written] == [answer for _, answer in expected]
        assert totals[index].tolist() == pytest.approx([total for total, _ in expected], abs=1e-4)
