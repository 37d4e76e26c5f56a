"""The bundled models fill a sheet from a small wiki: from front matter, a table, prose, and along a link."""

from pathlib import Path

import pytest

import qagn
from qagn.sheets.fill import Fill

MILLS = Path(__file__).with_name("mills")


@pytest.mark.filterwarnings("ignore:.*is hidden")
def test_the_sheet_of_mills_is_filled_where_the_wiki_speaks(tmp_path):
    predictor = qagn.Predictor.load(device="cpu", corpus=MILLS / "wiki")
    Fill(source=MILLS / "sheet.csv", output=tmp_path / "out.csv").run(predictor)
    assert (tmp_path / "out.csv").read_bytes() == (MILLS / "sheet-filled.csv").read_bytes()
