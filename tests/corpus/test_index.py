import json
import os
import pickle
import random
import re
import shutil
import time
import warnings

import bm25s
import numpy as np
import pytest

from qagn import _core
from qagn.corpus import index_file, indexing, titles
from qagn.corpus.documents import Passage
from qagn.corpus.index import Corpus, save_index
from qagn.corpus.titles import Pages
from qagn.errors import InputError, SkippedDocumentWarning
from qagn.records.progress import Progress
from tests.conftest import ROOT

WORDS = [f"{a}{b}{c}" for a in ("zor", "qua", "vek", "mul") for b in "bdgkm" for c in ("ak", "om", "ur")]
MILLS = [
    {"id": "mill", "title": "Orvale Mill (1871)", "text": "It stands in Velmor, on the Sable."},
    {"id": "town", "title": "Velmor", "text": "Velmor is a town in Portugal. Its mills shipped flour."},
    {"id": "note", "text": "Ann Marie Lee is a miller. She left the Orvale Mill."},
]


def random_passages(seed, count):
    generator = random.Random(seed)
    texts = (" ".join(generator.choices(WORDS, k=generator.randint(0, 30))) for _ in range(count))
    return [Passage(str(number), "", text, 0) for number, text in enumerate(texts)]


@pytest.fixture
def small_buffers(monkeypatch):
    """So that a small corpus takes several blocks, several ranges of terms, and files."""
    monkeypatch.setattr(indexing, "_BLOCK_PASSAGES", 7)
    monkeypatch.setattr(indexing, "_POSTINGS_AT_ONCE", 100)
    monkeypatch.setattr(index_file, "_MOST_BYTES_IN_MEMORY", 500)


@pytest.mark.parametrize("seed", range(4))
def test_scores_are_those_of_bm25s_own_index(seed, small_buffers):
    passages = random_passages(seed, 60)
    corpus, plain = Corpus.of_passages(passages), bm25s.BM25(k1=1.2, b=0.75)
    plain.index([passage.text.split() for passage in passages], show_progress=False)
    for words in (random.Random(seed).sample(WORDS, size) for size in (1, 3, 8)):
        found = corpus.bm25(corpus.core.word_terms(" ".join(words)))
        np.testing.assert_allclose(found, plain.get_scores(words), rtol=1e-5)
    assert list(map(corpus.passage, range(len(corpus)))) == passages


@pytest.mark.parametrize("seed", range(4))
def test_mentions_are_those_that_a_scan_finds(seed):
    passages = random_passages(seed, 200)
    corpus = Corpus.of_passages(passages)
    for passage in passages[:20]:
        if name := " ".join(passage.text.split()[:2]):
            holders = [number for number, other in enumerate(passages) if re.search(rf"\b{name}\b", other.text)]
            assert sorted(corpus.mentioning(name.upper(), most=200)) == holders


def test_inflections_share_a_key_and_other_words_do_not():
    families = [
        "ship ships shipped shipping",
        "city cities",
        "die dies died",
        "invoice invoices invoiced",
        "sing sings",
    ]
    keys = [set(_core.word_keys([family]).tolist()) for family in families]
    assert all(len(family) == 1 for family in keys)
    others = _core.word_keys(["international internet interval status statue pay_api pay_app inv0001 inv0002"])
    assert len(set(others.tolist())) == len(others)


def test_passages_are_found_by_title_opening_and_mention():
    corpus = pickle.loads(pickle.dumps(Corpus(MILLS)))
    assert corpus.titled("orvale  MILL") == corpus.titled("Orvale Mill (1871)") == [0]
    assert corpus.titled("Orvale") == corpus.titled("") == corpus.mentioning("the") == corpus.mentioning("Mars") == []
    assert corpus.opening_with("Ann Lee") == [2]
    assert sorted(corpus.mentioning("Vélmor")) == [0, 1]


def test_a_saved_index_is_the_same_whatever_its_buffers_and_outlives_its_documents(write, tmp_path, request):
    source = write("corpus.jsonl", MILLS * 9)
    assert save_index(source, tmp_path / "a.index", print, Progress()) == 27
    request.getfixturevalue("small_buffers")
    save_index(source, tmp_path / "b.index", print, Progress())
    assert (tmp_path / "a.index").read_bytes() == (tmp_path / "b.index").read_bytes()
    source.unlink()
    assert Corpus(shutil.move(tmp_path / "a.index", tmp_path / "copy")).passage(25).title == "Velmor"


def test_an_index_of_the_first_version_still_opens_and_its_terms_still_match():
    stored, fresh = Corpus(ROOT / "tests/formats/1/mills.index"), Corpus(MILLS)
    for corpus in (stored, fresh):
        assert corpus.titled("orvale mill") == [0] and corpus.core.first_passage("note") == 2
    scores = [corpus.bm25(corpus.core.word_terms("shipping mills of Portugal")) for corpus in (stored, fresh)]
    assert scores[0].tolist() == pytest.approx(scores[1].tolist()) and scores[0].argmax() == 1


def test_a_damaged_or_newer_index_is_refused_by_name(tmp_path):
    save_index(MILLS, path := tmp_path / "a.index", print, Progress())
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (70, 3000, len(whole) - 15)]
    for content in (whole[:11], whole[:500], whole[:-1], whole + b"\n", *flipped):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"a\.index: the index is cut off or damaged"):
            Corpus(path)
    path.write_bytes(whole.replace(b'"version":1', b'"version":9'))
    with pytest.raises(InputError, match="version 9, from a newer qagn"):
        Corpus(path)


def test_an_automatic_index_leaves_no_text_behind_and_clears_the_old_cache(write, tmp_path, monkeypatch, small_buffers):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("0f" * 16 + ".sqlite", "0f" * 16 + ".lock", "mine.sqlite"):
        write(f"cache/qagn/corpora/{name}", "private")
    corpus = Corpus(write("corpus.jsonl", MILLS * 9))
    assert corpus.passage(26).document == "note"
    assert os.listdir(scratch) == [] and os.listdir(tmp_path / "cache/qagn/corpora") == ["mine.sqlite"]


def test_a_skipped_line_is_warned_of_and_an_empty_corpus_is_refused(write):
    with pytest.warns(SkippedDocumentWarning, match=r"corpus\.jsonl:2"):
        assert len(Corpus(write("corpus.jsonl", json.dumps(MILLS[0]) + "\n{oops\n"))) == 1
    with pytest.raises(InputError, match="has no documents"), warnings.catch_warnings(action="ignore"):
        Corpus([])


def test_namesakes_take_linear_time_to_index_and_to_link():
    def seconds(count):
        text = "Invoice {} replaces the Invoice before it."
        started = time.process_time()
        pages = Pages(
            Corpus.of_passages(Passage(str(n), f"Invoice ({n})", text.format(n - 1), 0) for n in range(count))
        )
        assert [pages.links_of(number) for number in range(1, count)] == [[number] for number in range(count - 1)]
        return time.process_time() - started

    assert seconds(8000) < 30 * max(seconds(1000), 0.02)


def test_a_cache_is_limited_by_size_and_not_by_count(monkeypatch):
    monkeypatch.setattr(titles, "_CACHE_BYTES", 64 * 1100)
    calls = []
    remembered = titles.cached(lambda number: calls.append(number) or range(number), len)
    for number in (1, 2, 1, 1000, 1, 999, 1000):
        remembered(number)
    assert calls == [1, 2, 1000, 999, 1000]


def test_a_page_joins_its_passages_and_a_hyperlink_is_a_link():
    passages = [Passage("a", "Mill", "One.", 0), Passage("a", "Mill", "See here.", 1, ("b", "gone"))]
    pages = Pages(Corpus.of_passages([*passages, Passage("b", "Town", "Two.", 0)]))
    home = pages.linked(pages.find("mill"))
    assert (home.page.text, home.links) == ("One. See here.", [2])
