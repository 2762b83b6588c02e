import pytest

import hornbeam as hb
from benchmarks.generate import CONFIDENCE, PLANTED, planted_graph
from hornbeam.api.example import copy_example


def test_planted_rules_are_found_with_their_confidence():
    mined = hb.mine(planted_graph(50_000, seed=1)).to_frame()

    confidences = dict(mined.select("rule", "cwa_confidence").rows())
    assert [confidences.get(rule) for rule in PLANTED] == pytest.approx([CONFIDENCE] * len(PLANTED), abs=0.06)


@pytest.mark.parametrize("ending", ["tsv", "csv", "parquet", "jsonl", "xlsx", "rules"])
def test_scoring_a_mined_file_repeats_its_measures(hornbeam, tmp_path, ending):
    graph, rules = copy_example(tmp_path)[0], tmp_path / f"mined.{ending}"
    assert hornbeam("mine", graph, "-o", rules).status == 0

    assert hornbeam("score", graph, "--rules", rules).out == hornbeam("mine", graph).out


@pytest.mark.parametrize("command", ["mine", "complete"])
def test_a_graph_without_rules_ends_well_and_says_why(hornbeam, cases, command):
    status, out, err = hornbeam(command, cases / "input/sparse.tsv")

    assert (status, len(out.splitlines())) == (0, 1)
    assert "--min-support 2" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--max-atoms", "9"], "--max-atoms"),
        (["--min-pca", "10"], "--min-pca"),
        (["--min-pca", "nan"], "--min-pca"),
        (["--top", "0"], "--top"),
        (["--threads", "0"], "--threads"),
        (["--time-limit", "0"], "--time-limit"),
        (["--rules", "absent.rules"], "absent.rules"),
    ],
)
def test_bad_options_exit_2_and_leave_the_output(hornbeam, cases, tmp_path, arguments, cause):
    output = tmp_path / "out.tsv"
    output.write_text("earlier")

    status, _, err = hornbeam("complete", cases / "input/politicians.tsv", *arguments, "-o", output)

    assert (status, output.read_text()) == (2, "earlier")
    assert cause in err


def test_a_prior_is_skipped_with_a_notice(hornbeam, cases, tmp_path):
    (tmp_path / "g.tsv").write_text("ana\tlearns\twelsh\nbo\tlearns\twelsh\nbo\tspeaks\twelsh\n")

    status, out, err = hornbeam(
        "complete", tmp_path / "g.tsv", "--rules", cases / "input/anyburl-empty-body.txt"
    )

    assert [line.split("\t")[:3] for line in out.splitlines()[1:]] == [["ana", "speaks", "welsh"]]
    assert status == 0
    assert "1 prior" in err


def test_circular_rules_need_exhaustive(case):
    case("trivial-rules")

    assert len(hb.mine("co.tsv", max_atoms=4)) == 0
    assert len(hb.mine("co.tsv", max_atoms=4, exhaustive=True)) == 4
