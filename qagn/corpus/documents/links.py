"""Which document of a folder a hyperlink leads to."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from urllib.parse import unquote

from qagn.corpus.documents.blocks import BY_NAME
from qagn.corpus.documents.titles import file_title, is_folder_page

_OUTSIDE = re.compile(r"[a-zA-Z][\w+.-]*:|//")
_PAGE_SUFFIX = re.compile(r"\.(md|mdx|markdown|x?html?|rst|txt|pdf|docx)$", re.IGNORECASE)


class Targets:
    """A folder's pages, by path and by name. A site's sources link to `page.html` or `page/` and mean `page.md`."""

    def __init__(self, documents: Iterable[str]) -> None:
        self._exact: dict[str, str] = {}
        self._by_path: dict[str, str] = {}
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        self._by_title: dict[str, list[str]] = defaultdict(list)
        for document in documents:
            path = PurePosixPath(document)
            self._exact[document] = document
            self._by_path[_path_key(document)] = document
            if is_folder_page(path):
                self._by_path.setdefault(_path_key(str(path.parent)), document)
            self._by_file_name[_name_key(file_title(path))].append(document)

    def add_titles(self, document: str, titles: Iterable[str]) -> None:
        for key in set(map(_name_key, titles)):
            self._by_title[key].append(document)

    def needs_titles(self, link: str, source: str) -> bool:
        return link.startswith(BY_NAME) and self._find_file(link, source) is None

    def find(self, link: str, source: str) -> str | None:
        found = self._find_file(link, source)
        if found is None and link.startswith(BY_NAME):
            return _only(self._by_title.get(_name_key(_address(link)), []))
        return found

    def _find_file(self, link: str, source: str) -> str | None:
        is_name = link.startswith(BY_NAME)
        if not is_name and _OUTSIDE.match(link):
            return None
        if not (address := _address(link)):
            return source
        relative = posixpath.normpath(posixpath.join(posixpath.dirname(source), address))
        paths = [relative, posixpath.normpath(posixpath.join(source, address)), address]
        if address.startswith("/"):  # the folder may be served under a prefix, such as /wiki/
            parts = address.strip("/").split("/")
            paths = ["/".join(parts[start:]) for start in range(len(parts))]
        for path in paths:
            if found := self._exact.get(path) or self._by_path.get(_path_key(path)):
                return found
        if is_name or "/" not in address:
            return _only(self._by_file_name.get(_name_key(_PAGE_SUFFIX.sub("", posixpath.basename(address))), []))
        return None


def _address(link: str) -> str:
    if link.startswith(BY_NAME):
        return unquote(link.removeprefix(BY_NAME)).partition("#")[0].strip()
    return unquote(re.split("[#?]", link.strip())[0]).replace("\\", "/")


def _path_key(path: str) -> str:
    """macOS stores accents apart from their letters, and ignores case."""
    return unicodedata.normalize("NFC", _PAGE_SUFFIX.sub("", posixpath.normpath(path))).casefold()


def _name_key(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", unicodedata.normalize("NFC", name).casefold()))


def _only(documents: list[str]) -> str | None:
    """A name that several pages share leads to none of them."""
    return documents[0] if len(documents) == 1 else None
