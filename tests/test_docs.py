"""The examples in the README and the manual, run in page order in a folder that holds the example graph.

A `console` block is commands after `$ `, each followed by what it prints; `...` stands for any text, and
`# exit N` after a command gives its status. A block with a `title="FILE"` is written to that file.
`test_demo` checks the block `console demo`.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from hornbeam.api.example import copy_example

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNNABLE = [page for page in PAGES if re.search(r"^```(console|python)", page.read_text(), re.MULTILINE)]
HASTY = ("report.md",)
"""Their slow commands print no score, and `test_demo` runs them at full effort."""


def words(text):
    return " ".join(text.split())


def run_command(command, hornbeam):
    arguments = shlex.split(command, comments=True)
    if arguments[0] == "hornbeam" and not {"|", ">", "&&"}.intersection(arguments):
        status, out, err = hornbeam(*arguments[1:])
    else:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(
            command, shell=True, capture_output=True, text=True, env={**os.environ, "PATH": path}
        )
        status, out, err = done.returncode, done.stdout, done.stderr
    return status, out, err


def check_session(session, hornbeam):
    for entry in re.split(r"^\$ ", session.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, _, expected = entry.partition("\n")
        status, out, err = run_command(command, hornbeam)
        stated = re.search(r"# exit (\d+)", command)
        assert status == (int(stated[1]) if stated else 2 * expected.startswith("Error")), f"{command}\n{err}"
        # The two streams interleave on a screen, so each line is looked for in both.
        for line in expected.splitlines():
            pattern = ".*".join(re.escape(words(part)) for part in line.split("..."))
            assert re.search(pattern, words(out + err)), f"{command}\nlacks: {line}\n{out[:2000]}{err}"


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_examples(page, hornbeam, tmp_path, monkeypatch, request):
    if page.name in HASTY:
        request.getfixturevalue("hasty")
    monkeypatch.chdir(tmp_path)
    copy_example(tmp_path)
    names = {}
    for info, text in BLOCK.findall(page.read_text()):
        if title := re.search(r'title="(.+?)"', info):
            Path(title[1]).write_text(text)
        elif info == "console":
            check_session(text, hornbeam)
        elif info == "python":
            exec(compile(text, str(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text()))

    assert [target for target in targets if not (page.parent / target).exists()] == []
