"""What a training run leaves behind, however it is stopped and however many processes share it."""

import json
import os
import random
import resource
import shutil
import subprocess
import time

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

STEPS = 84
SHORT = {"steps": STEPS, "frames": 24, "schedule": "cosine", "average": 0.9, "log_every": 2, "save_every": 4}
TINY = ("model=", "model={architecture: tiny}")
CHECKPOINTS = ("last.safetensors", "best.safetensors")


def call(run, *settings, **train):
    options = (f"train.{key}={value}" for key, value in (SHORT | train).items())
    return ("train", "c.yaml", f"run={run}", "threads=1", *options, *settings)


def log_of(run):
    lines = map(json.loads, (run / "metrics.jsonl").read_text().split("\n")[:-1])
    return [{key: value for key, value in line.items() if key != "steps_per_s"} for line in lines]


def column(run, name):
    return [line[name] for line in log_of(run) if name in line]


def metadata_of(path, key="neume"):
    with safe_open(path, "np") as file:
        return json.loads(file.metadata()[key])


def wait_until(condition, process):
    while process.poll() is None and not condition():
        time.sleep(0.001)


@pytest.fixture(scope="module")
def unbroken(neume, project):
    neume(*call("runs/unbroken"), cwd=project)
    return project / "runs" / "unbroken"


@pytest.fixture(scope="module")
def killed(neume, build_dir, project, tmp_path_factory):
    """A run that was killed 20 times: as it started, among its steps and saves, and as it closed."""
    run = tmp_path_factory.mktemp("killed")
    chance = random.Random(5)
    steps = [0, 0, 0, *sorted(chance.sample(range(2, STEPS - 8, 2), 16)), STEPS]
    for step in steps:
        started = set(run.glob("events.*"))
        command = [build_dir / "bin" / "neume", *call(run), "--resume"]
        with subprocess.Popen(command, cwd=project) as process:

            def reached(started=started, step=step):
                return set(run.glob("events.*")) > started and max([0, *column(run, "step")]) >= step

            wait_until(reached, process)
            time.sleep(chance.uniform(0, 0.015))
            process.kill()
        assert process.returncode in (-9, 0)
    neume(*call(run), "--resume", cwd=project)
    return run


def test_a_run_killed_again_and_again_ends_as_an_unbroken_one(unbroken, killed):
    assert len(list(killed.glob("events.*"))) >= 20
    for name in CHECKPOINTS:
        assert (killed / name).read_bytes() == (unbroken / name).read_bytes()
    assert log_of(killed) == log_of(unbroken)
    assert not list(killed.glob(".*"))


def test_tensorboard_shows_the_log_once_after_resumes(killed):
    events = EventAccumulator(str(killed)).Reload()
    assert set(events.Tags()["scalars"]) == {*log_of(killed)[0], "steps_per_s", "validation"} - {"step"}
    for name, every in (("loss", 2), ("learning_rate", 2), ("validation", 4)):
        assert [event.step for event in events.Scalars(name)] == list(range(every, STEPS + 1, every))
        assert [event.value for event in events.Scalars(name)] == pytest.approx(column(killed, name), rel=1e-6)


def test_training_ends_with_the_thresholds_that_tune_finds(neume, project, unbroken, tmp_path):
    neume(*call(tmp_path, tune_on="none"), cwd=project)
    for name in CHECKPOINTS:
        neume("tune", tmp_path / name, "c.yaml", "threads=1", "-o", tmp_path / "tuned.safetensors", cwd=project)
        expected = metadata_of(tmp_path / "tuned.safetensors")["decoder"]
        assert metadata_of(unbroken / name)["decoder"] == expected != metadata_of(tmp_path / name)["decoder"]


def test_a_run_with_nothing_to_search_on_says_so(neume, project, tmp_path):
    report = neume(*call(tmp_path, "sets.tunes.model_labelled=true", steps=2), cwd=project).stdout
    assert "default thresholds, as the train split has no notes" in report


def test_checkpoints_hold_the_average_and_the_state_the_weights(unbroken):
    average, state = load_file(unbroken / "last.safetensors"), load_file(unbroken / "state.safetensors")
    assert 0 < np.abs(average["output.weight"] - state["output.weight"]).max() < 0.05


def test_fine_tuning_credits_the_first_weights_data(neume, project, tmp_path):
    model = ("model=", "model={architecture: efficientnet}", "start_from=efficientnet")
    neume(*call(tmp_path, *model, steps=1, frames=1, validate=False, tune_on="none"), cwd=project)
    assert metadata_of(tmp_path / "last.safetensors")["training_data"][:2] == ["tunes", "ssvd"]


def test_fine_tuning_keeps_what_the_config_does_not_say_of_the_model(neume, project, tmp_path):
    neume("export", "harmonic", "-o", tmp_path / "first.safetensors")
    first = metadata_of(tmp_path / "first.safetensors")
    model = ("model=", "model={architecture: harmonic, settings: {lookahead: 64}}", "start_from=harmonic")
    process = neume(*call(tmp_path / "run", *model, steps=2, validate=False, tune_on="none"), cwd=project)
    assert "nothing that fits" not in process.stderr
    last = metadata_of(tmp_path / "run/last.safetensors")
    assert last["hyperparameters"] == first["hyperparameters"] | {"lookahead": [64]}
    assert (last["front_end"]["level"], last["head"], last["decoder"]["rules"]) == ("running", "curve", "smoothed")


@pytest.mark.parametrize(
    ("model", "only", "changed"),
    [
        ("harmonic", "emphasis", {"emphasis.weight", "emphasis.bias"}),
        ("harmonic", "[time.0.conv, time.1.conv]", {"time.0.conv.weight", "time.1.conv.weight"}),
        ("efficientnet", "bn2", {"bn2.weight", "bn2.bias", "bn2.running_mean", "bn2.running_var"}),
    ],
)
def test_only_the_named_parts_learn(neume, project, build_dir, tmp_path, model, only, changed):
    settings = ("model=", f"model={{architecture: {model}}}", f"start_from={model}", "loss.emphasis_weight=1")
    options = {"steps": 3, "only": only, "optimiser": "muon", "validate": False, "tune_on": "none"}
    neume(*call(tmp_path, *settings, **options), cwd=project)
    first = load_file(build_dir / f"share/neume/models/{model}.safetensors")
    last = load_file(tmp_path / "last.safetensors")
    assert {name for name in first if not np.array_equal(first[name], last[name])} == changed


@pytest.mark.parametrize(("only", "cause"), [("tim", "no weights under 'tim'"), ("features", "does not depend on")])
def test_parts_that_cannot_learn_are_refused(neume, project, tmp_path, only, cause):
    model = ("model=", "model={architecture: harmonic}", "start_from=harmonic")
    assert cause in neume(*call(tmp_path, *model, only=only), cwd=project, code=1).stderr


@pytest.fixture(scope="module")
def halfway(build_dir, project):
    """A run that was killed after a save, and during which a second one was refused its folder."""
    run = project / "runs" / "halfway"
    command = [build_dir / "bin" / "neume", *call(run, steps=100000), "--resume"]
    with subprocess.Popen(command, cwd=project) as process:
        try:
            wait_until(lambda: (run / "last.safetensors").exists() and column(run, "step")[-1] > 4, process)
            second = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=60)
        finally:
            process.kill()
    assert second.returncode == 1 and "another process is training this run" in second.stderr
    return run


def test_a_full_disk_stops_the_run_and_spares_its_files(neume, project, tune, halfway, tmp_path):
    def fill_disk():
        room = (halfway / "last.safetensors").stat().st_size - 100
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    def saved():
        return {path.name: path.read_bytes() for path in halfway.glob("*.safetensors")}

    before = saved()
    error = neume("train", halfway / "config.yaml", "--resume", cwd=project, preexec_fn=fill_disk, code=1).stderr
    assert ".safetensors: cannot write: File too large" in error and error.count("\n") == 1
    assert saved() == before and not list(halfway.glob(".*"))
    neume("transcribe", tune, "--model", halfway / "last.safetensors", "-o", tmp_path / "tune.tsv")


def test_a_state_that_cannot_be_used_is_named_with_the_cause(neume, project, unbroken, halfway):
    path = halfway / "state.safetensors"
    good, arrays, metadata = path.read_bytes(), load_file(path), metadata_of(path, "neume_run")

    def rewrite(arrays, **changes):
        save_file(arrays, path, {"neume_run": json.dumps(metadata | changes)})

    faults = {
        "truncated": lambda: path.write_bytes(good[:-100]),
        "run state format 2 is newer": lambda: rewrite(arrays, format_version=2),
        "damaged run state": lambda: rewrite(arrays, step="four"),
        "saved under other settings": lambda: shutil.copy(unbroken / path.name, path),
        "weight output.bias has shape [3]": lambda: rewrite(arrays | {"output.bias": np.zeros(3, np.float32)}),
        "not the state of a run": lambda: shutil.copy(halfway / "last.safetensors", path),
        "it is missing": path.unlink,
    }
    log = log_of(halfway)
    for cause, damage in faults.items():
        damage()
        error = neume("train", halfway / "config.yaml", "--resume", cwd=project, code=1).stderr
        path.write_bytes(good)
        assert error.startswith(f"neume: {path}: ") and cause in error
    assert log_of(halfway) == log


def test_a_run_that_diverges_stops_and_keeps_its_last_good_checkpoint(neume, project, tmp_path):
    # This decay multiplies the weights by -99 in each step.
    settings = call(tmp_path, *TINY, learning_rate=10, weight_decay=10, max_skipped=9, validate=False, save_every=2)
    assert "in a row had no finite gradient" in neume(*settings, cwd=project, code=1).stderr
    first_skipped = next(line["step"] for line in log_of(tmp_path) if line["skipped"])
    assert sum(column(tmp_path, "skipped")) in (9, 10)
    assert metadata_of(tmp_path / "state.safetensors", "neume_run")["step"] == first_skipped - 2 > 0
    assert all(np.isfinite(array).all() for array in load_file(tmp_path / "last.safetensors").values())


def test_the_tutorials_architecture_learns_the_tune(neume, project, tmp_path):
    settings = call(tmp_path, *TINY, "augment=", steps=200, frames=64, learning_rate=0.01, save_every=200)
    assert "last.safetensors: onset threshold" in neume(*settings, cwd=project).stdout
    report = json.loads(neume("benchmark", tmp_path / "last.safetensors", "c.yaml", "--json", cwd=project).stdout)
    assert report["tunes"]["COnP"]["f1"] > 0.8


@pytest.fixture(scope="module")
def mpirun(build_dir, project):
    """Starts one process for each list of arguments, on this machine, talking through shared memory."""
    if not shutil.which("mpiexec.hydra") or not list(build_dir.glob("lib/libneume_mpi.*")):
        pytest.skip("needs MPICH, and a build with it")

    def run(*calls):
        command = ["mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
        for arguments in calls:
            command += ["-n", "1", build_dir / "bin" / "neume", *arguments, ":"]
        environment = os.environ | {"MPIR_CVAR_CH4_NETMOD": "ucx", "UCX_TLS": "self,sm"}
        return subprocess.run(command[:-1], cwd=project, env=environment, capture_output=True, text=True, timeout=120)

    return run


def test_two_processes_follow_the_loss_curve_of_one(neume, mpirun, project, tmp_path):
    neume(*call(tmp_path / "one", steps=40, save_every=20, parts=2), cwd=project)
    both = mpirun(*[call(tmp_path / "two", steps=40, save_every=20)] * 2)
    assert both.returncode == 0 and both.stdout.count("Trained 40 steps") == 1, both.stderr
    one, two = column(tmp_path / "one", "loss"), column(tmp_path / "two", "loss")
    assert len(one) == 20 and one[-1] < 0.8 * one[0]
    assert two == pytest.approx(one, abs=1e-3)
    assert len(list((tmp_path / "two").glob("events.*"))) == 1


def test_one_failing_process_ends_them_all(mpirun, tmp_path):
    healthy = call(tmp_path, steps=100000)
    ended = mpirun(healthy, (*healthy, "device=cuda:99"))
    assert ended.returncode != 0 and "cuda:99" in ended.stderr


def test_processes_with_different_settings_are_refused(mpirun, tmp_path):
    ended = mpirun(call(tmp_path), call(tmp_path, "seed=2"))
    assert ended.returncode != 0 and "different settings" in ended.stderr


def test_a_batch_must_divide_into_its_parts(neume, project, tmp_path):
    assert "use a multiple of 3" in neume(*call(tmp_path, parts=3), cwd=project, code=1).stderr
