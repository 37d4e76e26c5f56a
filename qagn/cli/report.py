"""Write one self-contained HTML page of predictions.

It shows the scores, lists the most confident mistakes first, and gives each question's ranking, evidence and graph.

Example:
  qagn report predictions answers.jsonl questions.jsonl -o report.html
"""

import argparse

from qagn.cli.options import add_corpus, add_device, add_model, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=["predictions"])
    add("predictions", metavar="PREDICTIONS", help="the rows of qagn-predict or qagn retrieve, or an {id: answer} file")
    add("questions", metavar="QUESTIONS", help="the input that they answer; with answers, it is scored")
    add("-o", "--output", default="report.html", metavar="FILE", help="default: report.html")
    kept = "keep evidence, supports and graphs for this many questions, mistakes first; default: 5000"
    add("--details", type=positive, default=5000, metavar="N", help=kept)
    again = "run a slow model again on at most this many of those, for what the rows lack; default: 50"
    add("--rerun", type=positive, default=50, metavar="N", help=again)
    add_model(parser, "the model that made the predictions")
    add_corpus(parser)
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    import qagn
    from qagn.cli.terminal import Terminal
    from qagn.evaluation.report import write_report
    from qagn.evaluation.report.rerun import Rerun
    from qagn.records.atomic import check_output
    from qagn.records.files import require_readable
    from qagn.records.formats import Format, output_format

    output_format(options.output, Format.HTML)
    sources = {name: getattr(options, name) for name in ("corpus", "facts", "plugin")}
    require_readable(filter(None, sources.values()))
    check_output(
        options.output, filter(None, [options.predictions, options.questions, options.model, *sources.values()])
    )
    with Terminal("questions run again") as terminal:
        rerun = Rerun(
            lambda: qagn.Predictor.load(options.model, options.device, **sources),
            model=options.model or "default",
            named=bool(options.model or options.corpus),
            has_corpus=bool(options.corpus),
            most_slow=options.rerun,
            progress=terminal,
        )
        count, warnings = write_report(
            options.predictions, options.questions, options.output, rerun, details=options.details
        )
    for line in [*warnings, f"{count:,} questions are in {options.output}"]:
        terminal.note(line)
    return 0
