"""Arrow's rows as Python values, including those that pyarrow won't convert."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec

# Nanoseconds, years past 9999, unknown time zones and bytes that aren't UTF-8.
_UNCONVERTIBLE = (ValueError, OverflowError, KeyError, NotImplementedError)
_DECIMALS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def arrow_rows(batch: Any) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each row of a record batch, and whether all its strings are UTF-8. One that isn't is a `msgspec.Raw`."""
    names, columns, not_text = batch.schema.names, [], set()
    for column in batch.columns:
        try:
            columns.append(column.to_pylist())
        except _UNCONVERTIBLE:
            values = []
            for index, scalar in enumerate(column):
                broken: list[str] = []
                values.append(_value(scalar, broken))
                if broken:
                    not_text.add(index)
            columns.append(values)
    for index, row in enumerate(zip(*columns, strict=True)):
        yield dict(zip(names, row, strict=True)), index not in not_text


def _value(scalar: Any, broken: list[str]) -> Any:
    """A time that Python can't hold becomes ISO 8601 text, as the others do in a row."""
    import pyarrow as pa

    try:
        return scalar.as_py()
    except _UNCONVERTIBLE:
        pass
    if isinstance(scalar, pa.StructScalar):
        return {field.name: _value(scalar[index], broken) for index, field in enumerate(scalar.type)}
    if isinstance(scalar, pa.ListScalar):  # maps too
        return [_value(item, broken) for item in scalar.values]
    if isinstance(scalar, pa.DictionaryScalar | pa.ExtensionScalar):
        return _value(scalar.value, broken)
    if isinstance(scalar, pa.StringScalar):
        broken.append(text := scalar.as_buffer().to_pybytes().decode(errors="surrogateescape"))
        return msgspec.Raw(json.dumps(text, ensure_ascii=False).encode(errors="surrogateescape"))
    if isinstance(scalar, pa.DurationScalar):
        seconds = Decimal(abs(scalar.value)).scaleb(-_DECIMALS[scalar.type.unit])
        return f"{'-' * (scalar.value < 0)}PT{seconds:f}S"
    zone = ""
    if isinstance(scalar, pa.TimestampScalar) and scalar.type.tz:  # its value counts in UTC
        scalar, zone = pa.scalar(scalar.value, pa.timestamp(scalar.type.unit)), "Z"
    text = scalar.cast(pa.string()).as_py()
    return text if text.startswith("<") else text.replace(" ", "T") + zone  # "<value out of range: ...>"
