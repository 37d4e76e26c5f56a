"""An entry is one record's place in a file: cut out, but not yet parsed, so that workers can do the parsing."""

import contextlib
import json
import re
from decimal import Decimal
from typing import Any

import msgspec

from qagn import _core
from qagn.errors import RecordError
from qagn.records.record import Record, Refusal, id_of, parse_objects, parse_record
from qagn.records.values import lone_surrogate

# Decimal gives back a kept field's number digit for digit.
_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_LENIENT = json.JSONDecoder(strict=False, parse_float=Decimal, parse_constant=lambda _: None)
ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=str)

_TOO_LARGE, _TOO_DEEP, EXTRA_CELLS = 1, 2, 3
_FAULTS = {
    _TOO_LARGE: (
        "too_large",
        f"the record is over {_core.MOST_RECORD_BYTES >> 20} MiB; split its supports over several",
    ),
    _TOO_DEEP: ("too_deep", f"the record nests more than {_core.MOST_NESTING} lists or objects"),
    EXTRA_CELLS: ("invalid_csv", "the row has more cells than the header; quote a cell that holds the separator"),
}
_BEFORE_KEY, _BEFORE_VALUE, _AFTER_VALUE = (re.compile(rf"\s*[{marks}]\s*") for marks in ("{,", ":", ",}"))
_SURROGATE = re.compile("[\ud800-\udfff]")


class Entry(msgspec.Struct, gc=False):
    content: bytes | dict[str, Any]  # JSON text, or a row of a table
    line: int
    fault: int
    file: str

    def decode(self) -> Any:
        """The JSON value. Raises RecordError."""
        if not isinstance(self.content, bytes):
            return self.content
        if self.fault:
            raise RecordError(*_FAULTS[self.fault])
        try:
            return _DECODER.decode(self.content)
        except RecursionError:  # the splitter counts no brackets on a line that doesn't open an object
            raise RecordError(*_FAULTS[_TOO_DEEP]) from None
        except (ValueError, ArithmeticError):
            return self._decode_leniently(self.content)

    def parse(self) -> Record | Refusal:
        if not isinstance(self.content, bytes):
            return parse_objects(self.content, self.file, self.line)
        try:
            return parse_record(self.decode(), self.file, self.line)
        except RecordError as error:
            fields = _readable_fields(self.content)
            return Refusal(id_of(fields), self.file, self.line, error.code, error.cause, fields)

    def as_json(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else ENCODER.encode(self.content)

    def _decode_leniently(self, text: bytes) -> Any:
        """The standard library takes raw tabs and NULs in strings and pandas' NaN, and locates other faults."""
        try:
            value = _LENIENT.decode(text.decode())
            ENCODER.encode(value)
        except UnicodeDecodeError as error:
            cause = f"byte 0x{text[error.start]:02X} is not UTF-8; save the file as UTF-8"
            raise RecordError("not_utf8", cause) from None
        except UnicodeEncodeError as error:
            raise lone_surrogate(error) from None
        except RecursionError:
            raise RecordError(*_FAULTS[_TOO_DEEP]) from None
        except json.JSONDecodeError as error:
            line = f"line {self.line + error.lineno - 1}, " if error.lineno > 1 else ""
            cause = f"not valid JSON: {error.msg.removesuffix(' at')} at {line}column {error.colno}"
            raise RecordError("invalid_json", cause) from None
        except (ValueError, ArithmeticError):
            raise RecordError("invalid_json", "not valid JSON: a number is out of range") from None
        return value


def id_text(record_id: Any) -> str:
    """An id where only text will do: in a Parquet column, or as a JSON key."""
    return record_id if isinstance(record_id, str) else ENCODER.encode(record_id).decode()


def _readable_fields(content: bytes) -> dict[str, Any]:
    """Of a record that can't be parsed, so that its error row can be joined back.

    These are the fields before any fault in its JSON. What isn't text in them becomes U+FFFD.
    """
    text, at, fields = content.decode(errors="replace"), 0, {}
    with contextlib.suppress(ValueError, ArithmeticError, RecursionError):
        while opening := _BEFORE_KEY.match(text, at):
            key, at = _LENIENT.raw_decode(text, opening.end())
            if not isinstance(key, str) or not (colon := _BEFORE_VALUE.match(text, at)):
                break
            value, at = _LENIENT.raw_decode(text, colon.end())
            if isinstance(value, str | list | dict) or _AFTER_VALUE.match(text, at):  # a number may be cut short
                fields[_mended(key)] = _mended(value)
    return fields


def _mended(value: Any) -> Any:
    if isinstance(value, list):
        return [_mended(item) for item in value]
    if isinstance(value, dict):
        return {_mended(key): _mended(item) for key, item in value.items()}
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value
