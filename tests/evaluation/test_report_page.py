"""The report as a user meets it, in Chromium and in Firefox."""

import pytest

from qagn.evaluation.report import write_report
from qagn.evaluation.report.rerun import Rerun
from tests import browsers
from tests.generated import jsonl

pytestmark = pytest.mark.xdist_group("browsers")

MARKUP = "</script><img src=x onerror=alert(1)>"
SUPPORTS = [f"😀 Belém Tower is a fortress in Lisbon. {MARKUP}", "Lisbon lies west of Spain.", "PORTUGAL has forts."]


def step(support, text):
    start = SUPPORTS[support].index(text)
    sentence = SUPPORTS[support].partition(".")[0] + "."
    return {"support": support, "start": start, "end": start + len(text), "text": text, "sentence": sentence}


def answered(answer, probability, basis, *evidence):
    ranking = [{"candidate": answer, "probability": probability}, {"candidate": "Portugal", "probability": 0.001}]
    return {"answer": answer, "probability": probability, "basis": basis, "ranking": ranking, "evidence": evidence}


CHAIN = step(0, "Belém Tower"), step(0, "Lisbon"), step(1, "Lisbon"), step(1, "Spain")
# Questions 1 to 250 are right, each of its own relation. These follow.
CASES = [
    ("country Belém Tower", "Portugal", answered("Spain", 0.4, "guessed", CHAIN[0], CHAIN[3])),
    ("country Belém Tower", "Portugal", answered("Spain", 0.99, "inferred", *CHAIN)),
    ("place_of_birth Ann", "Tromsø", answered("Rome", 0.2, "guessed")),
    (f"owner {MARKUP}", None, {"answer": None, "probability": 0.9, "basis": "none"}),
    ("owner Bo", "Al", {"file": "in.jsonl", "line": 77, "code": "wrong_type", "error": "it is a string"}),
]


@pytest.fixture(scope="module")
def pages(tmp_path_factory, predictor):
    folder = tmp_path_factory.mktemp("pages")

    def page(name, questions, rows):
        for file, lines in (("questions", questions), ("rows", rows)):
            (folder / file).write_bytes(jsonl([{"id": f"q{n}"} | line for n, line in enumerate(lines, 1)]))
        rerun = Rerun(lambda: predictor, model="default", named=False, has_corpus=False, most_slow=1)
        write_report(folder / "rows", folder / "questions", folder / name, rerun, details=5000)
        return (folder / name).as_uri()

    cases = [(f"r{n:03} thing", "Oslo", answered("Oslo", 0.75, "stated")) for n in range(250)] + CASES
    questions = [{"query": query, "supports": SUPPORTS, "answer": gold} for query, gold, _ in cases]
    many = questions[250] | {"candidates": ["Spain", "Portugal"], "supports": SUPPORTS + ["Spain is dry."] * 230}
    passage = {"document": "towns/velmor.html", "title": "Velmor", "text": MARKUP, "score": 0.98, "via": "mill.md"}
    needed = ["mill.md", passage["document"]]
    return {
        "scored": page("scored.html", questions, [row for _, _, row in cases]),
        "foreign": page("foreign.html", [many], [answered("Spain", 0.002, "inferred", *CHAIN)]),
        "retrieved": page(
            "retrieved.html", [{"question": "Where?", "supporting_documents": needed}], [{"passages": [passage]}]
        ),
    }


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox], ids=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as started:
        yield started


def test_the_most_confident_mistake_opens_first_with_numbered_steps_and_the_gold_marked(browser, pages):
    browser.open(pages["scored"])
    assert browser.text("#detail > small").startswith("q252") and "inferred: a chain" in browser.text("#detail dl")
    assert browser.texts("[role=option]")[0].endswith("✗ Spain · 99.0% · inferred · 2 hops")
    steps = browser.value(
        "all('.hop mark').map(m => [m.dataset.step, m.textContent, getComputedStyle(m).backgroundColor])"
    )
    assert [each[:2] for each in steps] == [["1", "Belém Tower"], ["2", "Lisbon"], ["3", "Lisbon"], ["4", "Spain"]]
    assert len({colour for _, _, colour in steps}) == 3
    assert browser.texts(".hop h4") == ["Hop 1 of 2: support 0", "Hop 2 of 2: support 1"]
    assert browser.texts("#gold mark") == ["PORTUGAL"] and "Portugal gold" in browser.text("#ranking")
    assert MARKUP in browser.text("#supports") and not browser.texts("img")


def test_missing_chains_and_evidence_blanks_errors_and_passages_are_told(browser, pages):
    browser.open(pages["scored"])
    for place, words in [(2, ["No chain"]), (3, ["No evidence", "No support mentions it", "not among the 2"])]:
        browser.click(f"[role=option]:nth-child({place})")
        assert all(each in browser.text("#detail") for each in words)
    browser.click("[role=option]:nth-child(4)")
    assert browser.texts("#detail dd")[:3] == ["it is a string", "wrong_type", "in.jsonl, line 77"]
    browser.open(pages["scored"] + "#outcome=blank")
    assert browser.texts("#detail dd")[0] == "(blank) ✓ right" and MARKUP in browser.text("#detail h2")
    assert "Blanks that are right100.0%" in browser.text("#scores") and "Precision98.8%" in browser.text("#scores")
    browser.open(pages["retrieved"])
    assert all(each in browser.text("#passages") for each in ["1. Velmor needed", "0.98", "from mill.md", MARKUP])
    assert browser.texts("#detail dd") == ["1 of the 2 passages that it needs"]


def test_tables_have_headings_sort_filter_and_drop_nothing(browser, pages):
    browser.open(pages["scored"])
    assert browser.texts("#by-relation th") == ["Relation", "n", "Wrong", "Accuracy", "95% interval"]
    assert "Precision" in browser.texts("#by-threshold th") and "200 of 253" in browser.text("#by-relation p")
    browser.click("#by-relation th:nth-child(4) button")
    assert browser.texts("#by-relation td.name")[:4] == ["country", "place_of_birth", "owner", "r000"]
    browser.click("#by-relation p button")
    assert len(browser.texts("#by-relation td.name")) == 253
    browser.click("#by-relation tbody tr")
    assert browser.text("#shown") == "1–2 of 2"
    browser.click("#by-threshold tbody tr")
    assert browser.text("#shown") == "1–1 of 1"
    browser.click("#filters button")
    assert browser.texts("#filters button") == ["Probability ≥ 0.95 ×"]


def test_search_ignores_underscores_and_accents_and_covers_gold_answers(browser, pages):
    for words, shown in [("place of birth", "1–1 of 1"), ("belem", "1–2 of 2"), ("tromso", "1–1 of 1")]:
        browser.open(f"{pages['scored']}#search={words}")
        assert browser.text("#shown") == shown
    browser.click("#search")
    browser.press("z")
    assert browser.text("#shown") == "No match" and browser.text("#detail") == "No question matches."


def test_a_page_opens_at_its_start_and_a_reload_or_a_link_keeps_the_place(browser, pages):
    browser.open(pages["scored"] + "#order=file")
    browser.click("[role=option]:last-child")
    assert browser.value("one('#list').scrollTop") > 0
    browser.click("#next")
    assert browser.value("one('#list').scrollTop") == 0
    browser.click("[role=option]:nth-child(3)")
    browser.reload()
    assert browser.text("#shown") == "51–100 of 255" and browser.text("#detail h2") == "r052 thing"
    browser.open(browser.value("one('#link').href"))
    assert browser.text("#detail h2") == "r052 thing" and browser.text("[aria-selected=true]").startswith("r052")


def test_the_keyboard_reaches_any_questions_detail_in_a_few_keys(browser, pages):
    browser.open(pages["scored"])
    browser.press("Tab", "Enter", "ArrowDown")
    browser.press("Tab")
    assert browser.value("document.activeElement.id") == "detail" and "No chain" in browser.text("#detail")
    browser.press("Escape", "ArrowDown", "Enter")
    assert browser.value("document.activeElement.id") == "detail" and browser.text("#detail h2") == "place_of_birth Ann"


def test_at_400_pixels_all_is_legible_and_another_models_attention_is_called_so(browser, pages):
    browser.open(pages["foreign"], width=400)
    browser.click("[role=option]")
    assert 0 <= browser.value("one('#detail h2').getBoundingClientRect().top") < 100
    assert browser.value("document.documentElement.scrollWidth") <= 400
    assert browser.value("Math.min(...all('svg text').map(label => label.getBoundingClientRect().height))") >= 11
    assert browser.value(
        "all('#scores .number, #detail span.number').every(n => n.getBoundingClientRect().height < 35)"
    )
    assert set(browser.value("all('td.number').map(cell => getComputedStyle(cell).whiteSpace)")) == {"nowrap"}
    assert len(browser.texts("svg rect")) == 233 and "Each box is a support" in browser.text("#graph")
    assert "did not make these" in browser.text("#warnings") and "did not make this" in browser.text("#graph .notice")
