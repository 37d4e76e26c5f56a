"""`qagn fill` on 100,000 blank cells, start-up, indexing and the evidence file included.

Reading costs far more than all the rest, and its rate has benchmarks of its own. To keep this one short, the sheet
has 20,000 rows of five blanks: half repeat eight products that the corpus describes, and half name things that it
doesn't. The model reads 40 queries.
"""

import csv

import pytest

from bench.programs import QAGN, ROOT

HEADINGS = ["product", "launched", "weight", "price", "warranty", "battery life"]
KNOWN = ["Puffin", "Gannet", "Petrel", "Dipper", "Tidebook", "Foghorn", "Chartroom", "Pingwell"]
ROWS = 20_000


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_filling_100_000_cells(measure, tmp_path, suffix):
    names = [KNOWN[row // 2 % len(KNOWN)] if row % 2 else f"Zorn{row} Buoy" for row in range(ROWS)]
    rows, sheet = [HEADINGS, *([name] + [None] * 5 for name in names)], tmp_path / f"sheet{suffix}"
    if suffix == ".csv":
        with sheet.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        book = pytest.importorskip("openpyxl").Workbook()
        for row in rows:
            book.active.append(row)
        book.save(sheet)
    outputs = ["-o", tmp_path / f"filled{suffix}", "--evidence", tmp_path / "evidence.csv"]
    arguments = [QAGN, "fill", sheet, "--corpus", ROOT / "examples/wiki", "--device", "cpu", *outputs]
    system = f"qagn fill, {suffix}"
    measure.command("100,000 blanks, 40 queries read, start-up included", system, arguments, items=5 * ROWS, rounds=1)
    assert (tmp_path / "evidence.csv").read_text("utf-8").count(",86 kg,") == ROWS // 2 // len(KNOWN)
