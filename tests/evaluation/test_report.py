import base64
import gzip
import json
import os
import re
import shutil
import subprocess

import pytest

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def page(cli, write, examples, tmp_path):
    first = examples[0] | {"id": MARKUP, "supports": [f"{text} 😀 {MARKUP}" for text in examples[0]["supports"]]}
    source = write("in.jsonl", [first, {"id": "bad"}, *examples[1:]] * 10)
    cli("predict", source, "-o", "rows.jsonl", status=1)
    cli("report", "predictions", "rows.jsonl", source, "--details", 60)
    return tmp_path / "report.html"


def test_the_page_is_self_contained_and_lists_every_question(page):
    html = page.read_text()
    packed = json.loads(re.search(r"const packed = (.*);", html)[1])
    overview, *pages = (
        json.loads(gzip.decompress(base64.b64decode(p))) for p in [packed["overview"], *packed["pages"]]
    )
    assert MARKUP not in html and not re.search(r"(src|href)=", html)
    assert len(overview["questions"]) == overview["scores"]["count"] == 70 and list(map(len, pages)) == [50, 10]
    assert pages[0][1] is None and sum(pages[0][0]["attention"]) == pytest.approx(1, abs=0.01)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium isn't on PATH")
def test_a_browser_shows_evidence_and_a_graph_and_users_text_as_text(page, tmp_path):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --virtual-time-budget=20000 --dump-dom" + " --no-sandbox" * (
        os.geteuid() == 0
    )
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout.partition("<script")[0]
    assert "<mark>Portugal</mark>" in shown and "<circle" in shown
    assert "&lt;img src=x" in shown and "<img" not in shown
