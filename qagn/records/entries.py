"""An entry is one record's place in a file: cut out, but not yet parsed, so that workers can do the parsing."""

import json
import re
from decimal import Decimal
from typing import Any

import msgspec

from qagn import _core
from qagn.errors import RecordError
from qagn.records.record import Record, Refusal, lone_surrogate, parse_objects, parse_record

# Decimal gives back a kept field's number digit for digit.
_DECODER = msgspec.json.Decoder(float_hook=Decimal)
ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=str)

_FAULTS = {
    1: ("too_large", f"the record is over {_core.MOST_RECORD_BYTES >> 20} MiB; split its supports over several"),
    2: ("too_deep", f"the record nests more than {_core.MOST_NESTING} lists or objects"),
}
_LEADING_ID = re.compile(rb'\s*\{\s*"id"\s*:\s*("(?:[^"\\]|\\.){0,500}"|-?\d{1,100}(?=\s*,))')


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
        except (ValueError, ArithmeticError):
            return self._decode_leniently(self.content)

    def parse(self) -> Record | Refusal:
        if not isinstance(self.content, bytes):
            return parse_objects(self.content, self.file, self.line)
        try:
            return parse_record(self.decode(), self.file, self.line)
        except RecordError as error:
            return Refusal(_leading_id(self.content), self.file, self.line, error.code, error.cause, {})

    def as_json(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else ENCODER.encode(self.content)

    def _decode_leniently(self, text: bytes) -> Any:
        """The standard library takes raw tabs and NULs in strings and pandas' NaN, and locates other faults."""
        try:
            value = json.loads(text.decode(), strict=False, parse_float=Decimal, parse_constant=lambda _: None)
            ENCODER.encode(value)
        except UnicodeDecodeError as error:
            cause = f"byte 0x{text[error.start]:02X} is not UTF-8; save the file as UTF-8"
            raise RecordError("not_utf8", cause) from None
        except UnicodeEncodeError as error:
            raise lone_surrogate(error) from None
        except json.JSONDecodeError as error:
            line = f"line {self.line + error.lineno - 1}, " if error.lineno > 1 else ""
            cause = f"not valid JSON: {error.msg.removesuffix(' at')} at {line}column {error.colno}"
            raise RecordError("invalid_json", cause) from None
        except (ValueError, ArithmeticError):
            raise RecordError("invalid_json", "not valid JSON: a number is out of range") from None
        return value


def _leading_id(text: bytes) -> Any:
    """The id of a record that can't be parsed, where it comes first, so that its error row can be joined back."""
    found = _LEADING_ID.match(text)
    try:
        return _DECODER.decode(found[1]) if found else None
    except ValueError:
        return None
