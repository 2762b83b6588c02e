import re
from pathlib import Path

import polars as pl

import hornbeam as hb
from tests.test_docs import BLOCK, check_session


def test_the_demo_prints_what_the_readme_shows_and_replaces_nothing(hornbeam, tmp_path):
    status, out, err = hornbeam("demo", "--folder", tmp_path)

    session = dict(BLOCK.findall((Path(__file__).parents[1] / "README.md").read_text()))["console demo"]
    commands = re.findall(r"^\$ (.*)", err, re.MULTILINE)
    assert (status, commands) == (0, re.findall(r"^\$ (.*)", session, re.MULTILINE))
    printed = iter(re.split(r"^\$ .*", err, flags=re.MULTILINE)[1:])
    check_session(session, lambda *arguments: (0, "", next(printed)))
    assert "Mina_Birch" in out
    assert "Kira_Ellm" in out
    repaired = hb.read(tmp_path / "repaired.tsv").to_frame()
    assert repaired.filter(subject="Mina_Birch", relation="worksOn")["object"].to_list() == ["Project_Ember"]
    assert set(pl.read_csv(tmp_path / "decisions.csv")["action"]) >= {"add", "remove", "merge"}
    assert (tmp_path / "report.html").exists()
    assert hornbeam("demo", "--folder", tmp_path).status == 2
