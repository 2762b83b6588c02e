import gzip

import pytest

import hornbeam as hb
from hornbeam.io import streams


@pytest.mark.parametrize("ending", ["tsv", "csv", "jsonl", "nt", "ttl", "rdf"])
def test_an_endless_line_is_refused_before_its_end(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(streams, "_BLOCK", 1000)
    monkeypatch.setattr(streams, "MAX_LINE", 5000)
    # The file is cut short, so reading it to its end would give another error.
    (tmp_path / f"a.{ending}.gz").write_bytes(gzip.compress(b"a" * 10**6)[:-20])

    with pytest.raises(hb.HornbeamError, match="over 5,000 characters"):
        hb.read(tmp_path / f"a.{ending}.gz")


@pytest.mark.parametrize("block", [7, 1 << 22])
def test_deep_json_ld_is_refused_and_brackets_in_text_do_not_count(file, monkeypatch, block):
    monkeypatch.setattr(streams, "_BLOCK", block)

    def nested(depth):
        return file("a.jsonld", '{"u:p":' * depth + '"\\\\\\"' + "[{" * 200 + '"' + "}" * depth)

    assert len(hb.read(nested(128))) == 128
    with pytest.raises(hb.HornbeamError, match="nested over 128 deep"):
        hb.read(nested(3000))


def test_deeply_nested_triples_are_refused(file):
    with pytest.raises(hb.HornbeamError, match="128 deep"):
        hb.read(file("a.ttl", "<u:a> <u:p> " + "<<( <u:a> <u:p> " * 200 + "1" + " )>>" * 200 + " ."))
