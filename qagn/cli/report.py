"""Write one self-contained HTML page of predictions.

It shows the scores, and for each question its ranking, evidence, attention and graph.

Example:
  qagn report predictions answers.jsonl questions.jsonl -o report.html
"""

import argparse

from qagn.cli.options import add_corpus, add_device, add_model, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=["predictions"])
    add("predictions", metavar="PREDICTIONS", help="qagn-predict's rows, or an {id: answer} file")
    add("questions", metavar="QUESTIONS", help="the input that they answer; with answers, it is scored")
    add("-o", "--output", default="report.html", metavar="FILE", help="default: report.html")
    add(
        "--details",
        type=positive,
        default=5000,
        metavar="N",
        help="keep supports and graphs for the first N; default: 5000",
    )
    add_model(parser, "the model whose attention is shown")
    add_corpus(parser)
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal
    from qagn.evaluation.report import write_report
    from qagn.prediction.predictor import Predictor, usual_model
    from qagn.records.atomic import check_output
    from qagn.records.formats import Format, output_format

    output_format(options.output, Format.HTML)
    options.model = options.model or usual_model(options.facts)
    sources = filter(None, [options.model, options.corpus, options.facts, options.plugin])
    check_output(options.output, [options.predictions, options.questions, *sources])
    predictor = Predictor.load(
        options.model, options.device, corpus=options.corpus, facts=options.facts, plugin=options.plugin
    )
    count = write_report(options.predictions, options.questions, predictor, options.output, details=options.details)
    Terminal("").note(f"{count:,} questions are in {options.output}")
    return 0
