"""The kinds of file that hold one page each. A parser is imported when its first file is met."""

import importlib
import re
from pathlib import Path

from qagn.corpus.documents.blocks import Page
from qagn.errors import InputError, MissingExtraError
from qagn.records.files import display_name

_PARSERS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".rst": "rst",
    ".txt": "plain",
    ".pdf": "pdf",
    ".docx": "word",
}
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # as in a saved log
MOST_TEXT_BYTES = 32 << 20
_MOST_BINARY_BYTES = 256 << 20  # mostly pictures


def is_page(path: Path) -> bool:
    return path.suffix.lower() in _PARSERS


def read_page(path: Path) -> Page:
    """Raises InputError, which names the file."""
    name, parser = display_name(path), _PARSERS[path.suffix.lower()]
    most_bytes = _MOST_BINARY_BYTES if parser in ("pdf", "word") else MOST_TEXT_BYTES
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"the file is over {most_bytes >> 20} MiB; split it into several")
        page: Page = importlib.import_module(f"{__name__}.{parser}").parse(path.read_bytes())
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: the file is not UTF-8; save it as UTF-8") from error
    except RecursionError as error:
        raise InputError(f"{name}: the markup is nested too deeply") from error
    except (InputError, MissingExtraError) as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:  # a parser's own fault on one odd file must not lose the other files
        raise InputError(f"{name}: the file could not be parsed ({error!r})") from error
    return page


def decoded(data: bytes) -> str:
    text = data.decode("utf-8-sig")
    if "\0" in text:
        raise InputError("the file is not UTF-8 text; save it as UTF-8")
    return _TERMINAL_COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
