"""Write a model as one TorchScript file, for hosts that have only torch or libtorch.

Example:
  qagn export default -o model.pt
"""

import argparse

from qagn.cli.options import add_plugin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a bundled name or a training folder")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="such as model.pt")
    add_plugin(parser)


def run(options: argparse.Namespace) -> int:
    from qagn.records.atomic import check_output
    from qagn.records.formats import Format, output_format
    from qagn.systems.catalogue import load_plugin
    from qagn.systems.export import export_model
    from qagn.systems.saving import FILES, locate

    output_format(options.output, Format.TORCHSCRIPT)
    source = locate(options.model)
    check_output(options.output, [*(source / name for name in FILES), *filter(None, [options.plugin])])
    if options.plugin:
        load_plugin(options.plugin)
    export_model(source, options.output)
    return 0
