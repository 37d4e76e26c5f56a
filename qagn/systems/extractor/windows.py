"""What the network reads: a question and some excerpts as tokens, and the way back from tokens to the passages."""

import bisect
import re
from collections.abc import Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

from qagn.systems.extractor.network import LONGEST, SPECIAL

MOST_TOKENS, _MOST_QUESTION_TOKENS = 512, 96
# What the model never saw between words: a line break, maybe in a hyphenated word; other spaces; invisible marks.
_ODD_GAP = re.compile(r"(?<=[a-z])-\r?\n(?=[a-z])|\s{2,}|[^\S ]|[\u00ad\u200b\ufeff]")
_NEW_ITEM = re.compile(r"[-*•#|]|\d+[.)] |[A-Z][\w ]{0,30}:")


class Excerpt(NamedTuple):
    passage: int
    title: str
    text: str  # the whole passage's
    spans: tuple[tuple[int, int], ...]  # the parts to read


class Place(NamedTuple):
    passage: int
    start: int
    end: int


class Window:
    """<s> question </s></s> title: text title: text </s>"""

    def __init__(self, tokenizer: Tokenizer, question: str, excerpts: Sequence[Excerpt], polar: bool) -> None:
        self.question, self.polar, self.text = " ".join(question.split()), polar, ""
        self._starts: list[int] = []  # in self.text, of each run of characters that was copied unchanged
        self._origins: list[tuple[Excerpt, int | None]] = []  # where each run starts in its passage; None in a title
        for excerpt in excerpts:
            self._add(excerpt)
        asked = tokenizer.encode(self.question, add_special_tokens=False).ids[:_MOST_QUESTION_TOKENS]
        self._encoding = tokenizer.encode(self.text, add_special_tokens=False)
        self._offsets = self._encoding.offsets
        first, separator = tokenizer.token_to_id("<s>"), tokenizer.token_to_id("</s>")
        self.text_start = len(asked) + 3
        self.tokens = [*[first, *asked, separator, separator, *self._encoding.ids][: MOST_TOKENS - 1], separator]

    def _add(self, excerpt: Excerpt) -> None:
        if excerpt.title:
            self._copy(" ", f"{' '.join(excerpt.title.split())}:", excerpt, None)
        for start, end in excerpt.spans:
            joint = " "
            for gap in _ODD_GAP.finditer(excerpt.text, start, end):
                self._copy(joint, excerpt.text[start : gap.start()], excerpt, start)
                joint, start = _joint(excerpt.text, gap), gap.end()
            self._copy(joint, excerpt.text[start:end], excerpt, start)

    def _copy(self, joint: str, run: str, excerpt: Excerpt, origin: int | None) -> None:
        if run:
            self._starts.append(len(self.text) + len(joint))
            self._origins.append((excerpt, origin))
            self.text += joint + run

    def outcomes_of(self, answer: str) -> list[int]:
        """The network's outcome for each place where the answer stands."""
        outcomes = []
        for found in re.finditer(rf"(?<!\w){re.escape(' '.join(answer.split()))}(?!\w)", self.text, re.I):
            first, last = self._encoding.char_to_token(found.start()), self._encoding.char_to_token(found.end() - 1)
            if first is None or last is None or self.text_start + last >= len(self.tokens) - 1:
                continue
            if 0 <= last - first < LONGEST:
                outcomes.append(SPECIAL + (self.text_start + first) * LONGEST + last - first)
        return outcomes

    def characters_of(self, outcome: int) -> tuple[int, int]:
        """A span's start and end in `text`."""
        first, more = divmod(outcome - SPECIAL, LONGEST)
        first -= self.text_start
        return self._offsets[first][0], self._offsets[first + more][1]

    def place_of(self, start: int, end: int) -> Place | None:
        """Where text[start:end] came from; None if it runs across two passages, or out of a title."""
        first, last = (max(bisect.bisect_right(self._starts, at) - 1, 0) for at in (start, end - 1))
        (excerpt, origin), (last_excerpt, last_origin) = self._origins[first], self._origins[last]
        if excerpt is not last_excerpt or (origin is None) != (last_origin is None):
            return None
        if origin is None or last_origin is None:  # evidence must be in the text: the name there, or what was read
            at = excerpt.text.find(self.text[start:end])
            return Place(excerpt.passage, *((at, at + end - start) if at >= 0 else excerpt.spans[0]))
        return Place(excerpt.passage, origin + start - self._starts[first], last_origin + end - self._starts[last])


def _joint(text: str, gap: re.Match[str]) -> str:
    """A line that starts a new item must not run on from the last, as a wrapped line does."""
    if not gap[0].isspace():
        return ""
    lines = gap[0].count("\n")
    is_new = lines > 1 or (lines == 1 and _NEW_ITEM.match(text, gap.end()))
    return ". " if is_new and text[gap.start() - 1 : gap.start()] not in ".!?:;," else " "
