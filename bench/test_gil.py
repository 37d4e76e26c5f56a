"""How long a job holds the GIL for each record. That caps it, however many cores it has."""

import functools
import sys

import pytest

import qagn
from qagn.graph.source import open_chunks
from qagn.prediction.job import Job, answer_chunk
from qagn.prediction.predictor import GPU_CHUNK_SCALE
from qagn.systems.candidates.choosing import MOST_NODES_ON_A_GPU
from qagn.systems.system import Options

RECORDS = 4000


@pytest.mark.skipif(sys.platform != "linux", reason="the sampler needs Linux")
@pytest.mark.parametrize("explain", [False, True])
def test_time_with_the_gil(measure, input_of, tmp_path, explain):
    """The whole job on one thread, in a GPU's batches. The target is 10 µs, or 100,000 records/s."""
    from bench.gil import gil_seconds

    predictor, options = qagn.Predictor.load(device="cpu", threads=1), Options(explain=explain)
    predictor.system.model.node_budget = MOST_NODES_ON_A_GPU
    work, seconds = functools.partial(answer_chunk, predictor, options, ()), []

    def on_this_thread(inputs, skip, scale):
        return map(work, open_chunks(inputs, skip, scale * GPU_CHUNK_SCALE))

    def run(count):
        job = Job(inputs=[input_of(count)], output=tmp_path / "rows.jsonl", options=options, cluster=on_this_thread)
        seconds.append(gil_seconds(lambda: job.run(predictor)))

    run(RECORDS // 4)
    measure.benchmark.pedantic(run, [RECORDS], rounds=2)
    system = f"qagn-predict{' --explain' * explain} ({min(seconds[1:]) / RECORDS * 1e6:.1f} µs a record)"
    measure.record("The GIL's cap on a job", system, min(seconds[1:]), RECORDS, None)
