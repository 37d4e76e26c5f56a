"""The supports of HotpotQA, 2WikiMultihopQA and MuSiQue records, which come with titles."""

from collections.abc import Mapping
from typing import Any

from qagn.errors import RecordError


def titled_supports(fields: Mapping[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Titles and texts, from `context` or `paragraphs`; none where the record has neither form."""
    context, paragraphs = fields.get("context"), fields.get("paragraphs")
    try:
        if isinstance(context, Mapping) and "sentences" in context:  # the Hugging Face copies
            pairs = list(zip(context["title"], context["sentences"], strict=True))
        elif isinstance(context, list | tuple) and context and not isinstance(context[0], str | Mapping):
            pairs = [(title, sentences) for title, sentences in context]
        elif isinstance(paragraphs, list | tuple) and paragraphs and isinstance(paragraphs[0], Mapping):
            pairs = [(paragraph["title"], paragraph["paragraph_text"]) for paragraph in paragraphs]
        else:
            return (), ()
        return tuple(str.strip(title) for title, _ in pairs), tuple(_joined(sentences) for _, sentences in pairs)
    except (TypeError, ValueError, KeyError):
        expected = '"context" as [title, sentences] pairs, or "paragraphs" with a "title" and a "paragraph_text"'
        raise RecordError("wrong_type", f"the supports can't be read; expected {expected}") from None


def _joined(sentences: Any) -> str:
    return sentences if isinstance(sentences, str) else " ".join(filter(None, map(str.strip, sentences)))
