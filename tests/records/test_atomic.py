import os
import signal
import time

import pytest

from qagn.records.atomic import replacing
from tests.generated import jsonl


def drafts(folder):
    return [file for file in folder.glob(".*/draft") if file.stat().st_size]


def start_masking(cli, examples):
    """A command that is part-way through its output, and waits for more input."""
    process = cli.start("mask", "-", "-o", "out.jsonl", umask=0o022)
    process.stdin.write(jsonl(examples * 20))
    process.stdin.flush()
    deadline = time.monotonic() + 60
    while not drafts(cli.folder):
        assert time.monotonic() < deadline and process.poll() is None
        time.sleep(0.02)
    return process


def test_a_killed_commands_draft_is_private_and_the_next_removes_it(cli, write, examples, tmp_path):
    write("out.jsonl", "secret").chmod(0o600)
    with start_masking(cli, examples) as process:
        cli("mask", write("in.jsonl", examples), "-o", "other.jsonl", umask=0o027)
        (draft,) = drafts(tmp_path)  # a running command's is left alone
        process.kill()
    assert draft.stat().st_mode & 0o077 == draft.parent.stat().st_mode & 0o077 == 0
    cli("mask", "in.jsonl", "-o", "out.jsonl")
    assert sorted(os.listdir(tmp_path)) == ["in.jsonl", "other.jsonl", "out.jsonl"]
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("out.jsonl", "other.jsonl")] == [0o600, 0o640]


def test_a_closed_terminal_leaves_no_draft(cli, examples, tmp_path):
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may be run under nohup
    try:
        with start_masking(cli, examples) as process:
            process.send_signal(signal.SIGHUP)
            assert process.wait(60) == 2
    finally:
        signal.signal(signal.SIGHUP, before)
    assert not os.listdir(tmp_path)


def test_drafts_nest_and_a_failure_keeps_the_old_file(write, tmp_path):
    old, longest = write("old", "old"), tmp_path / ("x" * 255)
    with pytest.raises(KeyError), replacing(old) as outer:
        outer.write_text("new")
        with replacing(longest) as inner:
            inner.write_text("inner")
        assert outer.read_text() == "new"
        raise KeyError
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {old: "old", longest: "inner"}
