import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file


@pytest.fixture(scope="module")
def run(neume, project):
    neume("train", "c.yaml", cwd=project)
    return project / "runs" / "c"


def log_of(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def test_a_trained_and_tuned_model_finds_the_tune(neume, project, run):
    curve = neume("tune", run / "best.safetensors", "c.yaml", cwd=project).stdout
    assert "Best: --onset-threshold" in curve
    report = json.loads(neume("benchmark", run / "best.tuned.safetensors", "c.yaml", "--json", cwd=project).stdout)
    assert list(report["tunes"]["songs"]) == ["d"]
    assert report["tunes"]["COnP"]["f1"] > 0.85


def test_a_run_is_never_overwritten_or_resumed_with_other_settings(neume, project, run):
    assert "--resume" in neume("train", "c.yaml", cwd=project, code=1).stderr
    assert "other settings" in neume("train", "c.yaml", "seed=2", "--resume", cwd=project, code=1).stderr


def test_a_store_larger_than_memory_trains_in_shards(neume, project, tmp_path):
    neume("train", "c.yaml", f"run={tmp_path}", "train.steps=30", "train.memory_gb=0.0001", cwd=project)
    losses = [line["loss"] for line in log_of(tmp_path) if "loss" in line]
    assert losses[-1] < 0.8 * losses[0]


def test_the_papers_network_trains(neume, project, tmp_path):
    model = ("model=", "model={architecture: efficientnet}", "train.frames=1", "train.batch=16", "train.dropout=0")
    steps = ("train.steps=20", "train.learning_rate=0.001", "train.validate=false", "train.tune_on=none")
    neume("train", "c.yaml", f"run={tmp_path}", *model, *steps, cwd=project)
    first, last = log_of(tmp_path)
    assert last["loss"] < first["loss"]


def test_a_run_can_start_from_a_checkpoint(neume, project, run, tmp_path):
    start = f"start_from={run / 'last.safetensors'}"
    neume("train", "c.yaml", f"run={tmp_path / 'a'}", start, "train.steps=10", "train.learning_rate=0", cwd=project)
    given, kept = load_file(run / "last.safetensors"), load_file(tmp_path / "a" / "last.safetensors")
    assert all(np.array_equal(kept[name], given[name]) for name in given if "running_" not in name)
    other = "model={architecture: efficientnet, head: paper, settings: null}"
    assert "none of its weights fit" in neume("train", "c.yaml", "run=b", start, other, cwd=project, code=1).stderr


def test_resuming_does_not_need_the_first_weights(neume, project, run, tmp_path):
    first = shutil.copy(run / "last.safetensors", tmp_path / "first.safetensors")
    settings = ("train", "c.yaml", f"run={tmp_path / 'a'}", f"start_from={first}", "train.steps=2")
    neume(*settings, cwd=project)
    first.unlink()
    assert "Trained 2 steps" in neume(*settings, "--resume", cwd=project).stdout


def test_wrong_settings_get_one_line(neume, project, run):
    error = neume("train", "c.yaml", "train.stepz=1", cwd=project, code=1).stderr
    assert error.startswith("neume: c.yaml: unknown key 'train.stepz'") and error.count("\n") == 1
    assert (
        "no training song" in neume("prepare", "c.yaml", "sets.tunes.audio=gone/{id}.wav", cwd=project, code=1).stderr
    )
    assert (
        "test split" in neume("tune", run / "last.safetensors", "c.yaml", "--split", "test", cwd=project, code=2).stderr
    )
