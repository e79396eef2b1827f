"""The audit against Gong et al.'s release, and on faults planted in real singing."""

import importlib
import json
from pathlib import Path

import pytest


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    return importlib.import_module("bench.audit")


@pytest.mark.parametrize(("model", "before", "after"), [("google", 85.05, 85.80), ("cnn", 84.99, 85.72)])
def test_table_2(neume, data_dir, model, before, after):
    for labels, f1 in (("original", before), ("corrected", after)):
        report = neume("evaluate", data_dir / "maps" / labels, data_dir / "maps" / model, "--json").stdout
        assert round(100 * json.loads(report)["COnP"]["f1"], 2) == f1


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_the_deviated_notes_are_gongs(bench, build_dir, data_dir, method):
    maps = data_dir / "maps"
    options = ["--method", method, "--estimate", maps / "cnn", "--estimate", maps / "google"]
    both, ours, gongs = bench.compare_lists(build_dir / "bin" / "neume", maps, *options)["deviated", "all"]
    assert 2 * both / (ours + gongs) >= 0.75


def test_planted_faults_are_found_in_singing(bench, build_dir, data_dir):
    songs = [song for name in ("ssvd", "pjs", "nit") for song in bench.read_set(data_dir, name)]
    total, found = bench.find_planted(build_dir / "bin" / "neume", songs, seeds=2)
    assert found.pop("untouched") < 0.02 * total.pop("untouched")
    assert found.total() >= 0.9 * total.total()
