import pytest
import torch

from qagn.layers.lookup import Directory, find

LEAST, MOST = -(2**63), 2**63 - 1


@pytest.mark.parametrize("size", [1, 2, 3, 1000])
@pytest.mark.parametrize("bound", [50, MOST], ids=["crowded", "spread"])
def test_a_directory_finds_what_a_search_of_the_whole_table_does(size, bound):
    torch.manual_seed(size)
    table = torch.randint(-bound, bound, [size]).unique()
    keys = torch.cat([table, table + 1, torch.randint(LEAST, MOST, [200]), torch.tensor([LEAST, 0, MOST])])
    (rows, known), (expected_rows, expected) = Directory(table)(table, keys), find(table, keys)
    assert torch.equal(known, expected) and torch.equal(known, torch.isin(keys, table))
    assert torch.equal(rows[known], expected_rows[known])
    assert not len(Directory(table)(table, keys[:0])[0])
