import re
from pathlib import Path


def test_the_demo_runs_the_commands_of_the_readme_and_replaces_nothing(hornbeam, tmp_path):
    status, out, err = hornbeam("demo", "--folder", tmp_path)

    commands = re.findall(r"^\$ (.*)", err, re.MULTILINE)
    readme = (Path(__file__).parents[1] / "README.md").read_text()
    assert (status, len(commands)) == (0, 7)
    assert [command for command in commands if command not in readme] == []
    assert "Mina_Birch" in out
    assert "Kira_Ellm" in out
    assert (tmp_path / "report.html").exists()
    assert hornbeam("demo", "--folder", tmp_path).status == 2
