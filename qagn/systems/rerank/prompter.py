"""The tokens that the language model is given."""

import itertools
from typing import Any

from tokenizers import Tokenizer

from qagn import _core
from qagn.records.record import Record
from qagn.systems.rerank.language_model import Prompt

_MOST_NAME_TOKENS, _MOST_QUERY_TOKENS, _MOST_PROMPT_TOKENS = 24, 96, 640
_MOST_CHARACTERS = 20_000  # of a support that are searched for names
_OPENING = 40  # characters, within which a text names its own title


class Prompter:
    """Does the tokenising between a Reranker's two methods."""

    def __init__(self, config: Any, tokenizer_json: str) -> None:
        self._config, self.tokenizer = config, tokenizer_json
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a "</s>" in a user's text stays text
        self._end: Any = self._tokenizer.token_to_id("</s>")

    def tokenise(self, record: Record, scores: list[float], worth: list[float]) -> tuple[list[int], ...]:
        """The arguments of `rescore`."""
        read, prompt = self.choice_among(record, scores, worth)
        return read, prompt.tokens, list(itertools.chain(*prompt.answers)), list(map(len, prompt.answers))

    def choice_among(self, record: Record, scores: list[float], worth: list[float]) -> tuple[list[int], Prompt]:
        """The candidates to read, and the prompt. Neither depends on the order of the supports or the candidates."""
        names = [" ".join(name.lower().split()) for name in record.names]
        likeliest = sorted(range(len(names)), key=lambda c: (-round(scores[c], 4), names[c]))[: self._config.candidates]
        read = sorted((c for c in likeliest if scores[c] > -1e30), key=names.__getitem__)
        answers = [self._ids(names[c], _MOST_NAME_TOKENS) for c in read]
        ranked = sorted(range(len(worth)), key=lambda s: (-round(worth[s], 4), record.supports[s]))

        dash = self._ids("-", 9)
        tokens = self._ids("Information:", 9)
        for rank, support in enumerate(ranked[: self._config.supports]):
            text, most = _titled(record, support), self._config.support_tokens
            if self._config.by_sentence and rank:
                text = _naming(text, [record.subject.lower() or record.query, *(names[c] for c in read)])
            tokens += dash + self._ids(text, 2 * most if self._config.by_sentence and not rank else most)
        tokens += self._ids(_instruction(record), _MOST_QUERY_TOKENS) + self._ids("Choices:", 9)
        tokens += [token for answer in answers for token in dash + answer]
        return read, Prompt([*tokens, self._end], [[*answer, self._end] for answer in answers])

    def prompt_of(self, text: str, answers: list[str]) -> Prompt:
        """A long text loses its start, since its question comes last."""
        tokens = [*self._ids(text, 2 * _MOST_PROMPT_TOKENS), self._end][-_MOST_PROMPT_TOKENS:]
        return Prompt(tokens, [[*self._ids(answer, _MOST_NAME_TOKENS), self._end] for answer in answers])

    def text_of(self, written: list[int]) -> str:
        text: str = self._tokenizer.decode(written)
        return text

    def _ids(self, text: str, most: int) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text[: 12 * most], add_special_tokens=False).ids[:most]
        return ids


def _titled(record: Record, support: int) -> str:
    title, text = record.titles[support] if record.titles else "", record.supports[support]
    return text if title in text[: len(title) + _OPENING] else f"{title}: {text}"


def _naming(text: str, names: list[str]) -> str:
    """Its opening sentence, which says what it is about, and those that give one of the names."""
    sentences = [text[start:end] for start, end in _core.sentences(text[:_MOST_CHARACTERS])]
    return " ".join(sentences[:1] + [one for one in sentences[1:] if any(name in one.lower() for name in names)])


def _instruction(record: Record) -> str:
    if record.is_english:
        return f"Given the information above, choose the answer from the list below. {record.query}"
    relation, subject = record.relation.lower(), record.subject.lower().split()
    return (
        "Given the information above, choose from the list below the object entity that exhibits the relation "
        f"'{relation.replace('_', ' ')}' with the subject '{' '.join(subject)}'."
    )
