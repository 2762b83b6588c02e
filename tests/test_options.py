"""The short cuts of the command line give what Typer alone would."""

import sys

import pytest
import typer
from typer.main import get_command

from hornbeam.api.example import copy_example
from hornbeam.cli.app import app_for
from tests.processes import start

SPELLINGS = [
    "2",
    "007",
    "0.5",
    "-1",
    "1e3",
    "1_0",
    " 3",
    "inf",
    "",
    "é",
    "a/../b.tsv",
    "~",
    "-",
    "rc",
    "sqlite:///x",
]


def outcome(validator, value, parameter, context):
    try:
        return repr(validator.coerce(value, param=parameter, ctx=context))
    except typer.BadParameter as error:
        return str(error)


@pytest.mark.parametrize("name", ["complete", "deduce", "train"])
def test_a_value_is_read_as_typer_reads_it(name):
    command = get_command(app_for(name)).commands[name]
    context = typer.Context(command)

    for parameter in command.get_params(context):
        is_flag, is_list = getattr(parameter, "is_flag", False), parameter.multiple or parameter.nargs == -1
        given = [True, False] if is_flag else [(text,) for text in SPELLINGS] if is_list else SPELLINGS
        validators = parameter.get_runtime_param(), type(parameter).get_runtime_param(parameter)
        for value in [parameter.get_default(context), *given]:
            quick, typers = (outcome(validator, value, parameter, context) for validator in validators)
            assert quick == typers, (parameter.name, value)


def test_a_plain_command_imports_only_what_it_needs(tmp_path):
    (rules := tmp_path / "one.rules").write_text("worksIn(?p, ?d) :- memberOf(?p, ?t), partOf(?t, ?d).")
    command = ["deduce", copy_example(tmp_path)[0], "--rules", rules, "--threads", "1"]

    _, err = start(sys.executable, "-X", "importtime", "-m", "hornbeam", *command).communicate()

    imported = {line.split("|")[-1].strip() for line in err.splitlines()}
    assert "Deduced" in err
    assert not imported & {"pydantic", "rich", "hornbeam.shapes.compiling"}
