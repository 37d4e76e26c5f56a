"""What the default model's job can't avoid: reading its bytes, and its matrix products."""

import msgspec
import torch
from torch.utils.flop_counter import FlopCounterMode

from qagn.graph.builder import build_batches
from qagn.layers.devices import to_device
from qagn.records.record import parse_record
from qagn.systems.saving import load_folder, locate

RECORDS, SIDE = 4000, 512


def test_decoding(measure, input_of):
    lines = input_of(RECORDS).read_bytes().splitlines()

    def work():
        for line in lines:
            msgspec.json.decode(line)

    system = f"decoding {sum(map(len, lines)) / RECORDS / 1e3:.1f} kB of JSON a record, one thread"
    measure("The floor", system, work, items=RECORDS)


def test_multiplying(measure, sample):
    model = load_folder(locate("default")).module
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        for batch in build_batches([parse_record(record, None, 0) for record in sample]):
            columns = to_device(batch.columns.arrays, torch.device("cpu"))
            model(columns, columns["node_normalisers"])
    operations = counter.get_total_flops() / len(sample)
    rows, weights = torch.randn(round(RECORDS * operations / 2 / SIDE**2), SIDE), torch.randn(SIDE, SIDE)
    product = torch.empty_like(rows)
    system = f"{operations / 1e6:.1f} million operations a record as one dense product, every thread"
    measure("The floor", system, lambda: torch.mm(rows, weights, out=product), items=RECORDS)
