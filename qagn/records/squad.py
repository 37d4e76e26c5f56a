"""SQuAD's own files, each of which is one JSON object that nests articles, paragraphs and questions."""

import os
import re
from collections.abc import Iterator

import msgspec

from qagn.errors import InputError
from qagn.records.entries import ENCODER, Entry
from qagn.records.files import StrPath, decompressed, display_name, open_bytes

_OPENING = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*\{\s*(?:"version"\s*:[^,]*,\s*)?"data"\s*:\s*\[\s*\{\s*(?:"title"\s*:.*?,\s*)?"paragraphs"'
)


class _Answer(msgspec.Struct):
    text: str


class _Question(msgspec.Struct):
    id: str | int
    question: str
    answers: list[_Answer] = []


class _Paragraph(msgspec.Struct):
    context: str
    qas: list[_Question]


class _Article(msgspec.Struct):
    paragraphs: list[_Paragraph]
    title: str = ""


class _File(msgspec.Struct):
    data: list[_Article]


def is_squad(path: StrPath) -> bool:
    if not os.path.isfile(path):
        return False
    with open_bytes(path) as file, decompressed(file, display_name(path)) as stream:
        return _OPENING.match(stream.read1(1024)) is not None


def read_squad(path: StrPath) -> Iterator[Entry]:
    """A record for each question. Its line is its place among the file's questions, from 1."""
    name = display_name(path)
    with open_bytes(path) as file, decompressed(file, name) as stream:
        try:
            articles = msgspec.json.decode(stream.read().removeprefix(b"\xef\xbb\xbf"), type=_File).data
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{name}: it opens as a SQuAD file does, but can't be read as one: {error}") from None
    asked = ((a.title, p.context, question) for a in articles for p in a.paragraphs for question in p.qas)
    for number, (title, context, question) in enumerate(asked, 1):
        record = {
            "id": question.id,
            "question": question.question,
            "supports": [{"title": title.replace("_", " "), "text": context}],
            "answers": [answer.text for answer in question.answers],
        }
        yield Entry(ENCODER.encode(record), number, 0, name)
