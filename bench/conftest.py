"""Inputs and measuring for the benchmarks. docs/benchmarks.md gives the method."""

import ctypes
import gc
import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import qagn
from bench.programs import QAGN, SHARED
from bench.results import table
from tests import generated

RESULTS = []
os.environ.setdefault("DGLBACKEND", "pytorch")

# A child's peak counts its parent's memory at the fork, so a small parent stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def peak_growth(work):
    """The most that resident memory, native allocations included, rises during the work. Needs Linux and glibc."""
    status = Path("/proc/self/status")
    if not status.exists():
        return None

    def peak():
        return 1024 * int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1])

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    work()
    return peak() - before


class Measure:
    def __init__(self, benchmark):
        self.benchmark = benchmark

    def __call__(self, group, system, work, *, items, rounds=3, warm=True, **more):
        """Times a function, and measures its memory meanwhile. Work of seconds needs no call to warm it."""
        if warm:
            work()
        peak = peak_growth(lambda: self.benchmark.pedantic(work, rounds=rounds))
        self.record(group, system, self.benchmark.stats.stats.min, items, peak, **more)

    def command(self, group, system, arguments, *, items, rounds=2, seconds=None):
        """Times a program. `seconds` reads its own timing, where start-up is to be left out."""
        peaks, own = [], []

        def work():
            peaks.append(int(subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *map(str, arguments)])))
            own.append(seconds and seconds())

        self.benchmark.pedantic(work, rounds=rounds)
        self.record(group, system, min(own) if seconds else self.benchmark.stats.stats.min, items, max(peaks))

    def record(self, group, system, seconds, items, peak, **more):
        self.benchmark.group = group
        self.benchmark.extra_info.update(group=group, system=system, seconds=seconds, items=items, peak=peak, **more)
        RESULTS.append(self.benchmark.extra_info)


@pytest.fixture
def measure(benchmark):
    return Measure(benchmark)


def pytest_terminal_summary(terminalreporter):
    if RESULTS:
        terminalreporter.write_line(table(RESULTS))


@pytest.fixture(scope="session")
def sample():
    """Real questions where they are at hand, and otherwise generated ones of their size."""
    real = SHARED / "data/wikihop/valid.jsonl"
    if real.exists():
        return [json.loads(line) for line in real.read_bytes().splitlines()]
    return generated.questions(186, supports=14, candidates=20, sentences=5)


@pytest.fixture(scope="session")
def input_of(sample, tmp_path_factory):
    """A file of that many records, with no two supports alike, so that no cache can help."""
    folder = tmp_path_factory.mktemp("inputs")

    def make(count):
        if not (path := folder / f"{count}.jsonl").exists():
            with path.open("w") as file:
                for number, record in enumerate(itertools.islice(itertools.cycle(sample), count)):
                    supports = [f"{text} n{number}x{place}" for place, text in enumerate(record["supports"])]
                    print(json.dumps(record | {"id": number, "supports": supports}), file=file)
        return path

    return make


@pytest.fixture(scope="session")
def predictor():
    return qagn.Predictor.load(device="cpu")


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    subprocess.run(
        [QAGN, "export", "default", "-o", path := tmp_path_factory.mktemp("export") / "model.pt"], check=True
    )
    return path
