"""Which files make up a folder of Parquet, and the columns that their folders' names hold."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from qagn.errors import InputError
from qagn.records.files import display_name, files_under, starts_with
from qagn.records.formats import Format

PARQUET_MAGIC = b"PAR1"
# What data sets keep beside their rows.
_NOTES = re.compile(
    r"(readme|licen[cs]e|notice|citation|manifest|metadata|schema|dataset_infos?|dataset_dict|state)(\..*)?"
    r"|.*\.(md|rst|crc|md5|sha256|log|ya?ml|py|ipynb)|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parquet_files(path: Path) -> list[Path]:
    """Known by their content, as Hive's have no extension. Any other file that may hold records is refused."""
    if not path.is_dir():
        return [path]
    if (path / "_delta_log").is_dir():
        cause = "is a Delta table, whose files also hold deleted rows; write its rows out as plain Parquet"
        raise InputError(f"{display_name(path)}: {cause}")
    found, others = [], []
    for file in files_under(path, _is_hidden):
        if file.suffix.lower() in Format.PARQUET.extensions or starts_with(file, PARQUET_MAGIC):
            found.append(file)
        elif not _NOTES.fullmatch(file.name) and not (file.is_file() and os.path.getsize(file) == 0):
            others.append(file)
    if not found:
        raise InputError(f"{display_name(path)}: is a folder with no Parquet file; name the files to read")
    if others:
        cause = "is not Parquet, as the rest of its folder is; move it out, or name the files to read"
        raise InputError(f"{display_name(others[0])}: {cause}")
    return found


def partition_columns(file: Path) -> dict[str, str | None]:
    """`lang=en/part-0.parquet` has no column `lang` in it: its folder's name holds the value for all its rows."""
    pairs = (display_name(folder).split("=", 1) for folder in file.parent.parts if "=" in folder)
    return {unquote(name): None if value == _NULL_PARTITION else unquote(value) for name, value in pairs}


def _is_hidden(name: str) -> bool:
    """Spark and Hive keep their unfinished files under such names. `_day=3` is a partition."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)
