import pytest

import qagn


def scores(predictor, records):
    """The best few of each row, which don't depend on how near-ties fall."""
    rows = list(predictor.predict(records, explain=True, guess=True))
    assert not [row.error for row in rows if row.error]
    return [[p.score for p in row.passages or ()] + [r.probability for r in row.ranking[:1]] for row in rows]


def assert_agrees_with_the_cpu(model, gpu, records, **loading):
    """In float32, where cuDNN still multiplies an LSTM's ten-bit fractions. Then it runs in any lower precision."""
    expected = scores(qagn.Predictor.load(model, "cpu", precision="float32", **loading), records)
    on_gpu = qagn.Predictor.load(model, gpu, precision="float32", **loading)
    found = scores(on_gpu, records)
    assert any(expected) and found == [pytest.approx(row, abs=5e-3) for row in expected]
    assert scores(on_gpu, records) == found
    scores(qagn.Predictor.load(model, gpu, **loading), records)
