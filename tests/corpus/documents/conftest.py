import pytest

from qagn.corpus.documents import read_passages


@pytest.fixture
def read(tmp_path):
    """Writes the files, and gives the folder's passages and what was skipped, with paths relative to it."""

    def written_and_read(files):
        for name, content in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        skipped = []
        passages = list(read_passages(tmp_path, skipped.append))
        return passages, [message.replace(f"{tmp_path}/", "") for message in skipped]

    return written_and_read


@pytest.fixture
def said(read):
    """The title and the lines of each passage of one file, none of which is skipped."""

    def titles_and_lines(name, content):
        passages, skipped = read({name: content})
        assert skipped == []
        return [(passage.title, passage.text.split("\n")) for passage in passages]

    return titles_and_lines
