"""Separation, with a small separator trained for a few steps to tell the synthetic voice from a bass and hiss."""

import json
import shutil
import sys

import numpy as np
import pytest
import soundfile

RATE = 44100
STEP = 2048  # A recording delayed by a multiple of this meets the same frames.

STAND_IN = """
import shutil, sys
from pathlib import Path
calls, mix, voice, result = sys.argv[1:]
with open(calls, "a") as file:
    print(mix, file=file)
print("chatter")
Path(result).parent.mkdir(exist_ok=True)
shutil.copy(voice, result)
"""


def read(path):
    samples, rate = soundfile.read(path, dtype="float32")
    assert rate == RATE
    return samples


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE, subtype="FLOAT")
    return path


def backing_for(voice, seed):
    """As loud as the voice."""
    rng = np.random.default_rng(seed)
    backing = np.sin(2 * np.pi * rng.uniform(50, 70) * np.arange(len(voice)) / RATE) + rng.normal(0, 0.3, len(voice))
    return backing * np.linalg.norm(voice) / np.linalg.norm(backing)


def sdr(reference, estimate):
    return 20 * np.log10(np.linalg.norm(reference) / np.linalg.norm(reference - estimate))


@pytest.fixture(scope="module")
def voice(tune):
    return read(tune)[: 4 * RATE]


@pytest.fixture(scope="module")
def mix(voice):
    return voice + backing_for(voice, seed=2)


@pytest.fixture(scope="module")
def config(voice, tmp_path_factory):
    folder = tmp_path_factory.mktemp("separator")
    for seed, name in enumerate(["train", "valid", "test"]):
        write(folder / "stems" / f"{name}.wav", np.stack([backing_for(voice, seed) / 4, voice], axis=1))
    stems = str(folder / "stems" / "{id}.wav")
    paired = {"audio": stems, "channel": 1, "backing": stems, "backing_channel": 0, "backing_chance": 0.5}
    settings = {
        "run": str(folder / "run"),
        "threads": 1,
        "model": {"architecture": "separator", "settings": {"channels": [8, 8, 8], "width": 8, "dilations": [1, 2]}},
        "sets": {
            "paired": {**paired, "splits": {"valid": "valid", "test": "test"}},
            "solo": {"audio": stems, "channel": 1, "splits": {"train": "train"}, "backing_chance": 1},
            "band": {"audio": stems, "channel": 0, "splits": {"train": "train"}, "singing": False, "weight": 0},
        },
        "augment": {"speed": [0.9, 1.1], "backing_db": [-3, 3], "equaliser_db": 1, "mute_chance": 0.05},
        "train": {"steps": 60, "batch": 4, "frames": 16, "learning_rate": 0.02, "schedule": "linear", "log_every": 10},
    }
    settings["sets"]["band"]["backing_weight"] = 1
    (folder / "config.yaml").write_text(json.dumps(settings))
    return folder / "config.yaml"


@pytest.fixture(scope="module")
def model(neume, config):
    neume("train", config)
    return config.parent / "run" / "best.safetensors"


@pytest.fixture
def separate(neume, model, tmp_path):
    """Separates recordings given as samples, and returns each one's voice and backing."""

    def run(*recordings, options=()):
        files = [write(tmp_path / f"{i}.wav", samples) for i, samples in enumerate(recordings)]
        neume("separate", *files, "--model", model, "--force", *options)
        return [(read(file.with_suffix(".voice.wav")), read(file.with_suffix(".backing.wav"))) for file in files]

    return run


def test_training_lowers_the_loss_and_validates(model):
    log = [json.loads(line) for line in (model.parent / "metrics.jsonl").read_text().splitlines()]
    losses = [line["loss"] for line in log if "loss" in line]
    assert losses[-1] < losses[0] - 2
    assert log[-1]["validation"] > 6  # Halving the mix gains 3 dB.


def test_benchmark_reports_the_gain_of_the_command(neume, model, config, separate, voice, mix):
    [(estimate, _)] = separate(mix)
    report = json.loads(neume("benchmark", model, config, "--split", "test", "--json").stdout)
    assert list(report) == ["paired"]
    assert report["paired"]["songs"] == 1
    assert report["paired"]["sdr_gained_db"] == pytest.approx(sdr(voice, estimate) - sdr(voice, mix), abs=0.01)


def test_stems_add_up_to_the_mix_at_any_length(separate, mix):
    mixes = [mix[:0], mix[:7], mix[:1023], mix[: 16 * STEP], mix]
    for samples, (voice, backing) in zip(mixes, separate(*mixes), strict=True):
        np.testing.assert_allclose(voice + backing, samples, atol=1e-6)


def test_loudness_changes_nothing(separate, mix):
    usual, quiet, loud, silent = (voice for voice, _ in separate(mix, mix * 1e-5, mix * 1e9, mix * 0))
    np.testing.assert_allclose(quiet * 1e5, usual, atol=1e-5)
    np.testing.assert_allclose(loud / 1e9, usual, atol=1e-5)
    assert not silent.any()


@pytest.mark.parametrize("threads", [1, 3])
def test_chunks_leave_no_seams(separate, mix, threads):
    [(whole, _)] = separate(mix, options=["--threads", 1])
    # The first chunk ends at step 512, and three threads cut these 560 steps at 186 and 373.
    starts = [150 * STEP, 330 * STEP, 470 * STEP]
    long = np.zeros(560 * STEP)
    for start in starts:
        long[start : start + len(mix)] = mix
    [(chunked, _)] = separate(long, options=["--threads", threads])
    for start in starts:
        np.testing.assert_allclose(chunked[start : start + len(mix)], whole, atol=1e-5)


def test_outputs_follow_the_rules_of_transcribe(neume, model, mix, tmp_path):
    for song in "12":
        write(tmp_path / "in" / song / "Mixture.wav", mix[:RATE])
    (tmp_path / "in" / "broken.wav").write_text("not audio")
    call = ["separate", "in", "--model", model, "-o"]
    assert "broken.wav" in neume(*call, "out", code=1, cwd=tmp_path).stderr
    written = sorted(str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*.*"))
    assert written == [f"{song}/Mixture.{stem}.wav" for song in "12" for stem in ["backing", "voice"]]
    assert "--force" in neume(*call, "out", code=1, cwd=tmp_path).stderr
    assert "folder" in neume(*call, "one.wav", code=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("transcriber", ["harmonic", "efficientnet"])
def test_transcribe_separate_hears_the_voice_stem(neume, model, untrained, separate, mix, tmp_path, transcriber):
    separate(mix[:RATE])

    def curve(*arguments):
        options = ["--model", untrained[transcriber], "-o", "notes.tsv", "--pitch-curve", "-"]
        return neume("transcribe", *arguments, *options, cwd=tmp_path).stdout

    assert curve("0.wav", "--separate", "--separator", model) == curve("0.voice.wav") != curve("0.wav")


def test_a_model_of_the_wrong_kind_is_refused(neume, model, config, untrained, tune, tmp_path):
    out = ["-o", f"{tmp_path}/"]
    assert "cannot transcribe" in neume("transcribe", tune, "--model", model, *out, code=2).stderr
    assert "cannot separate" in neume("separate", tune, "--model", untrained["harmonic"], *out, code=2).stderr
    assert "cannot separate" in neume("benchmark", untrained["harmonic"], config, code=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("augment.reverb_chance=0.5", "unknown key 'augment.reverb_chance'"),
        ("sets.solo.backing_weight=1", "sets.solo has a backing_weight"),
        ("model.settings.channels=[8,8]", "needs 3 values"),
        ("train.memory_gb=0.0001", "train.memory_gb"),
    ],
)
def test_bad_settings_are_named(neume, config, tmp_path, setting, message):
    assert message in neume("train", config, f"run={tmp_path}", setting, code=1).stderr


def test_export_halves_a_checkpoint(neume, model, separate, mix, tmp_path):
    half = tmp_path / "half.safetensors"
    neume("export", model, "--fp16", "-o", half)
    assert half.stat().st_size < 0.7 * model.stat().st_size
    [(full, _)] = separate(mix)
    neume("separate", tmp_path / "0.wav", "--model", half, "--force")
    assert sdr(full, read(tmp_path / "0.voice.wav")) > 40
    assert "never replaced" in neume("export", half, "-o", half, code=2).stderr


SONG = "-a {folder}; $(b)"


@pytest.fixture
def with_mixes(neume, mix, tmp_path):
    """Runs a command on a data set of one mix, which has `separate` as given."""
    write(tmp_path / f"{SONG}.wav", mix[:RATE])
    (tmp_path / f"{SONG}.tsv").write_text("0.5\t0.9\t64\n")

    def run(separate, command=("prepare",), options=(), code=0):
        mixes = {"audio": "{id}.wav", "notes": "{id}.tsv", "separate": separate}
        (tmp_path / "config.yaml").write_text(json.dumps({"sets": {"mixes": mixes}}))
        return neume(*command, "config.yaml", *options, cwd=tmp_path, code=code)

    return run


def test_a_set_is_separated_once_by_a_checkpoint(neume, with_mixes, model, untrained, tmp_path):
    assert "1 songs separated" in with_mixes({"model": str(model)}).stdout
    stored = tmp_path / "store" / "voices" / "mixes" / "train" / f"{SONG}.wav"
    neume("separate", tmp_path / f"{SONG}.wav", "--model", model, "-o", tmp_path / "out")
    np.testing.assert_array_equal(read(stored), read(tmp_path / "out" / f"{SONG}.voice.wav"))

    written = stored.stat().st_mtime_ns
    copy = str(shutil.copy(model, tmp_path))
    report = with_mixes({"model": copy}, ["benchmark", untrained["harmonic"]], ["--split", "train", "--json"]).stdout
    assert f"separated by {copy}" in report
    assert stored.stat().st_mtime_ns == written


def test_a_set_is_separated_by_an_outside_program(with_mixes, tune, mix, tmp_path):
    result = "{folder}/{name}/vocals.wav"
    separate = {"command": [sys.executable, "-c", STAND_IN, "calls", "{input}", str(tune), result], "voice": result}
    source = tmp_path / f"{SONG}.wav"
    output = with_mixes(separate).stdout
    assert "chatter" not in output
    assert "0.2 minutes" in output  # The features are those of the program's nine seconds.
    stored = tmp_path / "store" / "voices" / "mixes" / "train"
    assert sorted(path.name for path in stored.iterdir()) == [f"{SONG}.wav", f"{SONG}.wav.source"]
    np.testing.assert_array_equal(read(stored / f"{SONG}.wav"), read(tune))

    with_mixes(separate)
    assert (tmp_path / "calls").read_text().splitlines() == [str(source)]
    write(source, mix)
    with_mixes(separate)
    assert (tmp_path / "calls").read_text().splitlines() == [str(source)] * 2


@pytest.mark.parametrize(
    ("separate", "message"),
    [
        ({"command": ["./absent", "{input}"]}, "did not start"),
        ({"command": [sys.executable, "-c", "raise SystemExit(3)", "{input}"]}, "exited with 3"),
        ({"command": [sys.executable, "-c", "pass", "{input}"]}, "sets.mixes.separate.voice"),
        ({"command": "program {input}"}, "must be a list"),
        ({"command": ["program", "{input}"], "model": "separator"}, "give either"),
    ],
)
def test_a_failed_separation_is_one_line_and_stores_no_voice(with_mixes, tmp_path, separate, message):
    [line] = with_mixes(separate, code=1).stderr.splitlines()
    assert message in line
    assert not list(tmp_path.glob("store/**/*.wav"))
