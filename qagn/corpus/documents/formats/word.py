"""Word's .docx, through the `documents` extra."""

import io
import zipfile

from qagn.corpus.documents.blocks import Heading, Page
from qagn.corpus.documents.formats import MOST_TEXT_BYTES
from qagn.corpus.documents.formats.html import blocks_of
from qagn.errors import InputError, import_extra

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Heading 1'] => h2:fresh
p[style-name='Heading 2'] => h3:fresh
p[style-name='Heading 3'] => h4:fresh
p[style-name='Heading 4'] => h5:fresh
p[style-name^='toc '] => !
"""


def parse(data: bytes) -> Page:
    mammoth = import_extra("mammoth", "documents")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(part.file_size for part in archive.infolist() if part.filename.endswith((".xml", ".rels")))
        if size > 2 * MOST_TEXT_BYTES:
            raise InputError(f"its text unpacks to over {2 * MOST_TEXT_BYTES >> 20} MiB; split it into several")
        html = mammoth.convert_to_html(
            io.BytesIO(data),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda _: [],
            external_file_access=False,
        ).value
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail anywhere in the parser, with any type
        raise InputError(f"the Word file is damaged, or needs a password ({error}); save it again") from error
    blocks = blocks_of(html)
    if blocks and isinstance(blocks[0], Heading) and blocks[0].level == 2:
        blocks[0].level = 1  # with no Title, the first Heading 1 is the title
    return Page(blocks)
