import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import qagn
from tests import generated

ROOT = Path(__file__).parent.parent
SCRIPTS = Path(sys.executable).parent


class Command:
    """An installed command, run as a user would run it."""

    def __init__(self, name, folder):
        self.path, self.folder = SCRIPTS / name, folder

    def start(self, *arguments, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([self.path, *map(str, arguments)], cwd=self.folder, **streams | options)

    def __call__(self, *arguments, status=0, stdin=b"", **options):
        process = self.start(*arguments, **options)
        process.out, errors = process.communicate(stdin, timeout=300)
        process.err = errors.decode()
        assert process.returncode == status, process.err
        assert "Traceback" not in process.err
        return process

    def rows(self, *arguments, **options):
        return [json.loads(line) for line in self(*arguments, **options).out.splitlines()]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["DGLBACKEND"] = "pytorch"


@pytest.fixture
def predict(tmp_path):
    return Command("qagn-predict", tmp_path)


@pytest.fixture
def cli(tmp_path):
    return Command("qagn", tmp_path)


@pytest.fixture
def write(tmp_path):
    """Writes bytes, text, or records as JSON Lines, and returns the path."""

    def write(name, content):
        content = generated.jsonl(content) if isinstance(content, list) else content
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def driver(monkeypatch):
    from tests.gpu.driver import Driver

    (driver := Driver()).install(monkeypatch)
    return driver


@pytest.fixture(scope="session")
def predictor():
    return qagn.Predictor.load(device="cpu", precision="float32")


@pytest.fixture(scope="session")
def examples():
    return [json.loads(line) for line in (ROOT / "examples/questions.jsonl").read_bytes().splitlines()]


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.exists():
        pytest.skip("the real data, ../shared/data, is absent")
    return folder


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    Command("qagn", folder)("export", "default", "-o", "model.pt")
    return folder / "model.pt"
