"""The model file."""

import json
import pickle
from pathlib import Path

import pytest
from safetensors.numpy import load_file, save_file

import hornbeam as hb
from hornbeam.models import file as storage


@pytest.fixture
def file(trained, tmp_path):
    trained("paths").save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(file, arrays, version=storage.MODEL_FORMAT):
    save_file(
        arrays, file, {"hornbeam-model": json.dumps({"version": version, "sha256": storage._digest(arrays)})}
    )


def test_any_damage_is_a_clear_error(file):
    whole = file.read_bytes()
    places = [*range(0, 900, 37), *range(1200, len(whole), len(whole) // 20)]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    for damaged in [b"", b"a\tr\tb\n", whole[:-1], whole[:100], whole + b"x", pickle.dumps({}), *flipped]:
        file.write_bytes(damaged)
        with pytest.raises(hb.HornbeamError, match="damaged"):
            hb.load_model(file)


def test_a_newer_format_asks_for_an_upgrade(file):
    rewrite(file, load_file(file), storage.MODEL_FORMAT + 1)
    with pytest.raises(hb.HornbeamError, match=r"newer model.*Upgrade"):
        hb.load_model(file)


@pytest.mark.parametrize(
    ("name", "value"), [("labels", 99), ("kinds", -1), ("starts", 10**6), ("weights", "nan")]
)
def test_numbers_out_of_range_are_refused_even_with_the_right_checksum(file, name, value):
    arrays = load_file(file)
    arrays[name][-1] = value
    rewrite(file, arrays)
    with pytest.raises(hb.HornbeamError, match="damaged"):
        hb.load_model(file)


def test_an_interrupted_save_leaves_the_earlier_model(file, trained, monkeypatch):
    before, write = file.read_bytes(), Path.write_bytes

    def interrupted(path, data):
        write(path, data[:50])
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained("paths").save(file)
    assert file.read_bytes() == before
    assert list(file.parent.iterdir()) == [file]
