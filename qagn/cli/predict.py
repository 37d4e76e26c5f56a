"""Answer the questions in one or more files.

Writes one row for each record, in input order. Exits 0 if all were answered, 1 if some got error rows, and 2 if it
could not run or did not finish.

Example:
  qagn-predict questions.jsonl --explain -o answers.jsonl
  qagn-predict queries.jsonl --corpus corpus.jsonl --facts facts.csv --keep query
"""

import argparse
import contextlib
import json
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from qagn.cli.options import (
    add_corpus,
    add_device,
    add_guessing,
    add_inputs,
    add_model,
    add_precision,
    add_scheduler,
    add_threads,
    positive,
)
from qagn.errors import ConfigError

if TYPE_CHECKING:
    from qagn.prediction.job import Job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add = parser.add_argument
    add_model(parser, "the model to answer with")
    add_device(parser)
    add("--top-k", type=positive, default=5, metavar="N", help="how many candidates a ranking lists; default: 5")
    add_threads(parser)
    add_precision(parser)
    add("--explain", action="store_true", help="add the evidence that leads from the subject to each answer")
    add_guessing(parser)
    add(
        "--format",
        choices=["jsonl", "csv", "wikihop"],
        help="wikihop is {id: answer}; default: jsonl, or what -o ends in: .parquet, .csv or .tsv",
    )
    add_corpus(parser)
    add_job_arguments(parser)


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="appears when complete, and resumes if stopped; default: stdout")
    add("--keep", action="append", default=[], metavar="FIELD", help="copy this input field to each row; repeatable")
    add("--max-errors", metavar="N", help="exit 0 with up to this many error rows (10, or 0.5%%), and stop beyond it")
    add("--summary", metavar="FILE", help="write counts, model, device and speed as JSON, also on failure")
    add_scheduler(parser)


def run(options: argparse.Namespace, *, retrieving: bool = False) -> int:
    from qagn.cli.terminal import Terminal, by_code
    from qagn.layers.memory import keep_freed_memory
    from qagn.prediction.job import Budget, Job
    from qagn.prediction.predictor import Predictor
    from qagn.prediction.retriever import require_retriever
    from qagn.systems.system import Options

    options.model = options.model or "default"
    output = None if options.output == "-" else options.output
    terminal = Terminal("records")
    job = Job(inputs=options.inputs, output=output, progress=terminal)
    with _summarised(job, options) as summary, terminal:
        job.form = _form(output, options.format)
        if job.form == "wikihop" and (options.keep or options.explain):
            raise ConfigError("--format wikihop holds only answers, so it can't go with --keep or --explain")
        job.budget = None if options.max_errors is None else Budget.parse(options.max_errors)
        job.check(_other_inputs(options))
        loading = {name: getattr(options, name) for name in ("device", "precision", "corpus", "facts", "plugin")}
        job.options = Options(options.top_k, options.explain, options.guess, options.min_probability)
        job.keep = options.keep
        # With a cluster, the device is the workers', and the model is loaded here only to check it.
        predictor = Predictor.load(
            options.model, threads=options.threads, **loading | ({"device": "cpu"} if options.scheduler else {})
        )
        if retrieving:
            require_retriever(predictor, options.model)
        elif predictor.system.gives_passages:
            raise ConfigError(f"--model {options.model}: a retriever gives passages, not answers; use qagn retrieve")
        summary |= {
            "device": options.scheduler or str(predictor.device),
            "precision": predictor.system.precision,
        }
        if options.scheduler:
            from qagn.prediction.cluster import Cluster
            from qagn.prediction.remote import answering_set_up

            job.cluster = Cluster(options.scheduler, answering_set_up(options.model, loading, job), terminal).run
        keep_freed_memory()
        started = time.perf_counter()
        try:
            job.run(predictor)
        finally:
            seconds = time.perf_counter() - started
            summary |= {"seconds": seconds, "records_per_second": (job.tally.records - job.resumed) / seconds}

    tally = job.tally
    if not tally.records:
        terminal.note("no records: the input is empty")
    else:
        rate = summary["records_per_second"]
        speed = f"{rate:{',.0f' if rate >= 10 else '.2g'}} records/s on {summary['device']}"
        blanks = f" ({tally.bases['none']:,} with no answer)" if "none" in tally.bases else ""
        done = f"{tally.answered:,} {'searched' if retrieving else 'answered'}{blanks}"
        terminal.note(f"{done}, {tally.failed:,} failed{by_code(tally.errors)}; {speed}")
    return int(tally.failed > 0 and job.budget is None)


def _form(output: str | None, asked: str | None) -> str:
    from qagn.records.formats import Format, output_format

    forms = {
        Format.JSON_LINES: "jsonl",
        Format.PARQUET: "parquet",
        Format.JSON: "wikihop",
        Format.CSV: "csv",
        Format.TSV: "tsv",
    }
    allowed = [asked] if asked else ["jsonl", "parquet", "csv", "tsv"]
    return forms[output_format(output, *(form for form, name in forms.items() if name in allowed))]


def _other_inputs(options: argparse.Namespace) -> list[Any]:
    return list(filter(None, [options.model, options.corpus, options.facts, options.plugin]))


@contextlib.contextmanager
def _summarised(job: "Job", options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Yields the summary to add to, and writes it however the block ends."""
    from pathlib import Path

    from qagn.records.atomic import check_output, is_stream
    from qagn.records.formats import Format, output_format
    from qagn.records.writer import open_output

    if options.summary:
        output_format(options.summary, Format.JSON)
        check_output(options.summary, [*job.inputs, *_other_inputs(options)])
        if job.output and not is_stream(job.output) and Path(job.output).resolve() == Path(options.summary).resolve():
            raise ConfigError("--summary and -o name the same file")
    summary: dict[str, Any] = {"finished": True, "failure": None, "model": options.model, "device": None}
    try:
        yield summary
    except BaseException as error:
        summary |= {"finished": False, "failure": str(error) or type(error).__name__}
        raise
    finally:
        if options.summary:
            text = json.dumps(job.tally.summary() | {"resumed_after": job.resumed} | summary, indent=2)
            with open_output(options.summary) as file:
                file.write(f"{text}\n".encode())
