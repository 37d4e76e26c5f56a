"""Help, wrong options and unforeseen faults: a command never ends without a word."""

import shlex
import subprocess
import sys

import pytest

from qagn.cli.main import COMMANDS, build_parser


@pytest.mark.parametrize("command", [None, *COMMANDS])
def test_help_shows_examples_that_the_commands_accept(cli, command):
    text = cli(*filter(None, [command]), "--help").out.decode()
    examples = text.partition("\nExample:\n")[2].partition("\n\n")[0].replace("\\\n", "").splitlines()
    parsed = [shlex.split(example.replace("qagn-predict", "qagn predict"))[1:] for example in examples]
    assert parsed and (command is None or command in [arguments[0] for arguments in parsed])
    for arguments in parsed:
        build_parser().parse_args(arguments)


def test_qagn_predict_gives_help_and_names_a_wrong_option(predict):
    assert b"(10, or 0.5%)" in b" ".join(predict("--help").out.split())
    assert "required: INPUT" in predict(status=2).err
    assert "unrecognized arguments: --wrong" in predict("in.jsonl", "--wrong", status=2).err


@pytest.mark.parametrize("stage", ["add_arguments", "run"])
@pytest.mark.parametrize("error", ["RuntimeError", "SystemExit", "BaseException"])
def test_no_exception_is_swallowed(stage, error):
    program = (
        "from qagn.cli import main, mask\n"
        f"def fail(_): raise {error}('the ' + 'cause')\n"
        f"mask.{stage} = fail\n"
        "main.main()"
    )
    process = subprocess.run([sys.executable, "-c", program, "mask", "in.jsonl"], capture_output=True, text=True)
    assert process.returncode == 2 and "the cause" in process.stderr
