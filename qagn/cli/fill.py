"""Fill the blank cells of a spreadsheet from your documents.

Each row names a thing, and each heading is a relation, such as "country", or a question with {} for the thing. The
output is the same sheet, with a blank filled where the documents give its answer. Exits 0 if it finished, 1 if some
blanks could not be asked, and 2 if it could not run or did not finish.

Example:
  qagn fill mills.csv --corpus wiki -o filled.csv --evidence evidence.csv
  qagn fill mills.xlsx --corpus wiki -o filled.xlsx --subject name --min-probability 0.8
"""

import argparse

from qagn.cli.options import add_device, add_model, add_precision, add_threads, probability


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sheet", metavar="SHEET", help="CSV, TSV or .xlsx; it is never changed")
    add("--corpus", required=True, help="the documents: a folder, a file of passages, or an index")
    add("-o", "--output", required=True, metavar="OUT", help="appears when complete, and resumes if stopped")
    add("--evidence", metavar="FILE", help="list each blank's answer and its source, as CSV, TSV or JSON Lines")
    add("--subject", metavar="COLUMN", help="the heading of the column that names the things; default: the first")
    add("--column", action="append", default=[], metavar="COLUMN", help="fill only this column; repeatable")
    add("--worksheet", metavar="NAME", help="of a workbook; default: the one that it opens on")
    add("--min-probability", type=probability, default=0.0, metavar="P", help="leave a cell blank below this")
    add("--guess", action="store_true", help="also fill where only names and statistics speak for an answer")
    add_model(parser, "the model to answer with")
    add_device(parser)
    add_threads(parser)
    add_precision(parser)


def run(options: argparse.Namespace) -> int:
    import qagn
    from qagn.cli.terminal import Terminal
    from qagn.sheets.fill import Fill
    from qagn.sheets.sheet import cell_name

    with Terminal("queries") as terminal:
        fill = Fill(
            source=options.sheet,
            output=options.output,
            evidence=options.evidence,
            subject=options.subject,
            columns=options.column,
            worksheet=options.worksheet,
            other_inputs=list(filter(None, [options.corpus, options.model, options.plugin])),
            guess=options.guess,
            min_probability=options.min_probability,
            progress=terminal,
        )
        header, subject, headings = fill.layout
        terminal.note(f"the things are below {cell_name(header, subject)}; the columns: {', '.join(headings.values())}")
        loading = {name: getattr(options, name) for name in ("precision", "threads", "corpus", "plugin")}
        counts = fill.run(qagn.Predictor.load(options.model, options.device, **loading))
    reasons = {
        "silent": "with no answer",
        "unmentioned": "of things that the documents don't mention",
        "failed": "failed",
    }
    left = "".join(f"; {counts[key]:,} {reason}" for key, reason in reasons.items() if counts[key])
    terminal.note(f"filled {counts['filled']:,} of {counts.total():,} blanks{left}")
    return int(counts["failed"] > 0)
