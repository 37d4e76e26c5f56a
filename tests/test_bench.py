from bench.results import regressions


def test_a_slower_or_larger_run_is_a_regression():
    before = {"group": "g", "system": "qagn", "items": 10, "seconds": 1.0, "peak": 100e6}
    runs = [before | {"seconds": 1.1}, before | {"seconds": 2.0}, before | {"peak": 200e6}]
    assert [len(list(regressions([run], [before], 0.25))) for run in runs] == [0, 1, 1]
