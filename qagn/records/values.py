"""The values of a record's fields: when one is missing, how it reads as text, and how a message names it."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from qagn.errors import RecordError

_NUMBERS = (int, float, Decimal)


def present(value: Any) -> Any:
    """pandas marks a missing value with NaN."""
    return None if isinstance(value, float) and math.isnan(value) else value


def is_number(value: Any) -> bool:
    return isinstance(present(value), _NUMBERS) and not isinstance(value, bool)


def as_text(value: Any) -> str:
    """A spreadsheet's 1999.0 is the year 1999."""
    return value if isinstance(value, str) else str(value).removesuffix(".0")


def require_text(text: str) -> None:
    """Python's strings can hold what UTF-8 can't."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise lone_surrogate(error) from None


def lone_surrogate(error: UnicodeEncodeError) -> RecordError:
    half = ord(error.object[error.start])
    return RecordError("invalid_text", f"a string holds \\u{half:04x}, half of a surrogate pair; remove or complete it")


def wrong_type(place: str, value: Any, expected: str) -> RecordError:
    return RecordError("wrong_type", f"{place} is {_describe(value)}; expected {expected}")


def _describe(value: Any) -> str:
    if present(value) is None:
        return "null"
    kinds: list[tuple[Any, str]] = [(bool, "true or false"), (_NUMBERS, "a number"), (str, "a string")]
    kinds += [((list, tuple), "a list"), (Mapping, "an object")]
    return next((name for kind, name in kinds if isinstance(value, kind)), f"a {type(value).__name__}")
