import random

import pytest

import hornbeam as hb
from hornbeam.io.files import atomic_output

ENDINGS = [
    ".tsv",
    ".csv",
    ".tsv.gz",
    ".jsonl",
    ".parquet",
    ".xlsx",
    ".nt",
    ".ttl",
    ".rdf",
    ".jsonld",
    ".rules",
]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "content", [None, b"", b" \n\n", b"\0" * 99, random.Random(0).randbytes(999)], ids=range(5)
)
def test_missing_empty_and_binary_files(hornbeam, file, tmp_path, ending, content):
    path = tmp_path / f"bad{ending}" if content is None else file(f"bad{ending}", content)
    output = file("out.tsv", "earlier")
    for command in (
        ["convert", path],
        ["convert", file("g.csv", "a,b,c"), "--nodes", path],
        ["rules", "convert", path],
    ):
        outcome = hornbeam(*command, "-o", output)
        assert (outcome.status, path.name in outcome.err, output.read_text()) == (2, True, "earlier")


@pytest.mark.parametrize("ending", [".tsv.gz", ".jsonl", ".parquet", ".xlsx", ".nt", ".ttl"])
def test_truncated_files(tmp_path, ending):
    path = tmp_path / f"g{ending}"
    hb.write(hb.read((f"u:a{n}", "u:r", f"u:b{n}") for n in range(50)), path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(hb.HornbeamError, match=path.name):
        hb.read(path)


def test_encodings(file):
    path = file("a.tsv", "a\tb\tc\né\tb\tc\n".encode("utf-16"))
    assert "é" in hb.read(path, encoding="utf-16").nodes
    for encoding in ("utf-8", "no-such", "hex"):
        with pytest.raises(hb.HornbeamError, match="`encoding="):
            hb.read(path, encoding=encoding)
    with pytest.raises(hb.HornbeamError, match="line 20001"):
        hb.read(file("a.tsv", b"a\tb\tc\n" * 20_000 + b"\xe9\tb\tc\n"))


@pytest.mark.parametrize(
    ("output", "words"),
    [("g.csv", "also an input"), ("g.doc", "ending"), ("no/g.tsv", "not exist"), (".", "folder")],
)
def test_a_bad_output_is_refused(hornbeam, file, tmp_path, output, words):
    source = file("g.csv", "a,b,c")
    outcome = hornbeam("convert", source, "-o", tmp_path / output)
    assert (outcome.status, words in outcome.err, source.read_text()) == (2, True, "a,b,c")


def test_an_interrupted_write_leaves_the_earlier_file(file, tmp_path):
    path = file("a.tsv", "earlier")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["earlier"]


def test_a_write_keeps_links_and_permissions(file, tmp_path):
    path, link = file("a.tsv", "earlier"), tmp_path / "link.tsv"
    path.chmod(0o600)
    link.symlink_to(path)
    with atomic_output(link) as temporary:
        temporary.write_text("later")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "later", 0o600)
