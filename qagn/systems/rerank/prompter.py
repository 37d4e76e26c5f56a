"""The tokens that the language model is given."""

from typing import Any

from tokenizers import Tokenizer

from qagn.records.record import Record

_MOST_NAME_TOKENS, _MOST_QUERY_TOKENS, _MOST_PROMPT_TOKENS = 24, 96, 512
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
        """The arguments of `rescore`. Nothing here depends on the order of the supports or the candidates."""
        names = [" ".join(name.lower().split()) for name in record.names]
        likeliest = sorted(range(len(names)), key=lambda c: (-round(scores[c], 4), names[c]))[: self._config.candidates]
        read = sorted((c for c in likeliest if scores[c] > -1e30), key=names.__getitem__)
        answers = [self._ids(names[c], _MOST_NAME_TOKENS) for c in read]
        chosen = sorted(range(len(worth)), key=lambda s: (-round(worth[s], 4), record.supports[s]))[
            : self._config.supports
        ]

        dash = self._ids("-", 9)
        prompt = self._ids("Information:", 9)
        for support in chosen:
            prompt += dash + self._ids(_titled(record, support), self._config.support_tokens)
        prompt += self._ids(_instruction(record), _MOST_QUERY_TOKENS) + self._ids("Choices:", 9)
        prompt += [token for answer in answers for token in dash + answer]
        ended = [token for answer in answers for token in [*answer, self._end]]
        return read, [*prompt, self._end], ended, [len(answer) + 1 for answer in answers]

    def tokenise_texts(self, prompt: str, answers: list[str]) -> tuple[list[int], ...]:
        """The language model's own arguments. A long prompt loses its start, since its question comes last."""
        ended = [[*self._ids(answer, _MOST_NAME_TOKENS), self._end] for answer in answers]
        tokens = [*self._ids(prompt, 2 * _MOST_PROMPT_TOKENS), self._end][-_MOST_PROMPT_TOKENS:]
        return tokens, [token for answer in ended for token in answer], list(map(len, ended))

    def _ids(self, text: str, most: int) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text[: 12 * most], add_special_tokens=False).ids[:most]
        return ids


def _titled(record: Record, support: int) -> str:
    title, text = record.titles[support] if record.titles else "", record.supports[support]
    return text if title in text[: len(title) + _OPENING] else f"{title}: {text}"


def _instruction(record: Record) -> str:
    if record.is_english:
        return f"Given the information above, choose the answer from the list below. {record.query}"
    relation, subject = record.relation.lower(), record.subject.lower().split()
    return (
        "Given the information above, choose from the list below the object entity that exhibits the relation "
        f"'{relation.replace('_', ' ')}' with the subject '{' '.join(subject)}'."
    )
