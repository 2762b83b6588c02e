"""What holds across the source: one meaning for a name, and messages that suit Python and the shell."""

import ast
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from typer.main import get_command

import hornbeam
from hornbeam import cli
from hornbeam.cli.app import app_for

ROOT = Path(hornbeam.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z][-a-z]*")


@cache
def modules():
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes()) for path in ROOT.rglob("*.py")}


def texts(node):
    """The strings under a node, but for docstrings. A 0 stands for each value that is filled in."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "0" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield re.sub(r"\{[\w:.]+\}", "0", node.value)
    if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
                yield from texts(child)


def messages():
    library = {name: tree for name, tree in modules().items() if not name.startswith("cli/")}
    return [(name, text) for name, tree in library.items() for text in texts(tree)]


def commands(group, prefix=""):
    """Each command's name, such as `rules check`, and its flags."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, {flag for p in command.params for flag in p.opts + p.secondary_opts}


def test_a_public_name_is_defined_in_one_module():
    homes = defaultdict(set)
    for module, tree in modules().items():
        for node in tree.body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].add(module)
    one_interface = {"io/rules/amie.py", "io/rules/anyburl.py"}

    assert {name: found for name, found in homes.items() if len(found) > 1 and found != one_interface} == {}


def test_a_parameter_in_a_message_becomes_a_flag_that_exists():
    flags = set().union(*dict(commands(get_command(app_for()))).values())
    shown = {
        (module, cli._PARAMETER.sub(cli._as_flag, parameter))
        for module, text in messages()
        for parameter in re.findall(r"`[a-z_]+=[^`]*`", text)
        if not parameter.startswith("`sep=")  # A line that Excel writes at the top of a file.
    }

    assert {"--top", "--force", "--no-header", "--encoding cp1252"} <= {text for _, text in shown}
    assert {(module, text) for module, text in shown if text.split()[0] not in flags} == set()


def test_the_library_names_a_flag_only_within_a_command_that_has_it():
    stray, known = set(), dict(commands(get_command(app_for())))
    spelled = re.compile(rf"(?:`|hornbeam )({'|'.join(known)}) [^`\n]*")

    def without_its_flags(command):
        return FLAG.sub(lambda flag: "" if flag[0] in known[command[1]] else flag[0], command[0])

    for module, text in messages():
        stray |= {(module, flag) for flag in FLAG.findall(spelled.sub(without_its_flags, text))}

    assert stray == set()
