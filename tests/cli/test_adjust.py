"""`neume labels adjust`, and the classifier behind it."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from safetensors.numpy import load_file

ONSETS = np.array([*np.arange(0.5, 7, 0.5), 7.25, 7.5])
CONSONANT_S = 0.1


@pytest.fixture(scope="module")
def tune(tune, tmp_path_factory):
    """The demo with an s in place of the time before each onset. Its own consonants overlap the vowels."""
    samples, rate = soundfile.read(tune)
    count, random = round(CONSONANT_S * rate), np.random.default_rng(0)
    for end in np.round(ONSETS * rate).astype(int):
        spectrum = np.fft.rfft(random.normal(0, 0.05, count)) * (np.fft.rfftfreq(count, 1 / rate) > 3000)
        samples[end - count : end] = np.fft.irfft(spectrum, count)
    path = tmp_path_factory.mktemp("hissed") / "tune.wav"
    soundfile.write(path, samples, rate, "FLOAT")
    return path


def notes_at(onsets):
    """Notes that touch."""
    return np.column_stack([onsets, [*onsets[1:], 8.5], np.full(len(onsets), 60)]).round(6)


def write_frame_labels(path):
    centres = 0.02 * np.arange(1, 450)[:, None]
    unvoiced = ((centres > ONSETS - CONSONANT_S + 0.005) & (centres < ONSETS - 0.005)).any(axis=1)
    np.savetxt(path, np.where(unvoiced, 2, 5), fmt="%d")


@pytest.fixture
def late(tmp_path):
    np.savetxt(tmp_path / "late.tsv", notes_at(ONSETS + 0.025), delimiter="\t")
    return tmp_path / "late.tsv"


def test_late_onsets_go_back_to_their_consonants_and_every_move_is_listed(neume, tune, late, tmp_path):
    before = late.read_bytes()
    report = json.loads(neume("labels", "adjust", tune, late, "-o", tmp_path / "out.tsv", "--json").stdout)
    notes, given = np.loadtxt(tmp_path / "out.tsv"), np.loadtxt(late)
    moved = np.flatnonzero(notes[:, 0] != given[:, 0])
    assert late.read_bytes() == before
    assert len(moved) >= 12
    assert np.abs(notes[moved, 0] - ONSETS[moved]).max() <= 0.021
    assert (notes[:-1, 1] == notes[1:, 0]).all()
    assert [move["note"] - 1 for move in report["moves"]] == list(moved)
    np.testing.assert_allclose([move["to"] for move in report["moves"]], notes[moved, 0])
    assert (report["onsets"], report["moved"]) == (15, len(moved))

    again = neume("labels", "adjust", tune, tmp_path / "out.tsv", "-o", tmp_path / "again.tsv", "--json").stdout
    assert json.loads(again)["inside"] == report["inside"] + len(moved)
    assert json.loads(again)["moves"] == []


def test_a_data_set_keeps_its_ids_gets_three_plots_and_outlives_a_bad_song(neume, tune, tmp_path):
    names = ["1", "<x>&", "broken"]
    for name in names:
        (tmp_path / "songs" / name).mkdir(parents=True)
        shutil.copy(tune, tmp_path / "songs" / name / "Vocal.wav")
        write_frame_labels(tmp_path / f"{name}.unv")
    (tmp_path / "songs/broken/Vocal.wav").write_text("not audio")
    (tmp_path / "labels.json").write_text(json.dumps({name: notes_at(ONSETS + 0.025).tolist() for name in names}))
    call = ("labels", "adjust", "songs", "labels.json", "-o", "out.json", "--plots", "plots", "--frame-labels", ".")
    process = neume(*call, cwd=tmp_path, code=1)
    assert "broken" in process.stderr
    assert process.stdout.startswith("song\tnote\tfrom\tto\tresult\n1\t")
    assert "R-precision" in process.stdout
    result = json.loads((tmp_path / "out.json").read_text())
    assert list(result) == names[:2]
    assert result["1"] == result["<x>&"]
    texts = {file.stem: "".join(ElementTree.parse(file).getroot().itertext()) for file in tmp_path.glob("plots/*.svg")}
    assert "30 labelled" in texts["durations"]
    assert "these songs" in texts["precision-recall"]
    assert "30 onsets" in texts["distances"]
    assert "durations.svg: exists already" in neume(*call, cwd=tmp_path, code=1).stderr


def test_a_solo_voice_is_read_as_it_is_and_a_song_is_separated(neume, tune, late, tmp_path):
    def report(audio, *options):
        return neume("labels", "adjust", audio, late, "-o", tmp_path / "out.tsv", *options).stdout

    assert report(tune) == report(tune, "--no-separate")
    voice, rate = soundfile.read(tune)
    time = np.arange(len(voice)) / rate
    chord = sum(np.sin(2 * np.pi * hz * time) for hz in (55, 82.4, 110))
    cymbal = np.diff(np.random.default_rng(0).normal(size=len(voice) + 1)) * np.exp(-25 * ((time + 0.3) % 0.5))
    soundfile.write(tmp_path / "song.wav", voice + 0.1 * chord + 0.1 * cymbal, rate, "FLOAT")
    assert report(tmp_path / "song.wav") != report(tmp_path / "song.wav", "--no-separate")


def test_silence_and_the_shortest_recordings_move_nothing(neume, late, tmp_path):
    counts = (0, 7, 1023, 9 * 44100)
    for count in counts:
        for folder in ("songs", "labels"):
            (tmp_path / folder).mkdir(exist_ok=True)
        soundfile.write(tmp_path / f"songs/{count}.wav", np.zeros(count), 44100)
        shutil.copy(late, tmp_path / f"labels/{count}.tsv")
    neume("labels", "adjust", "songs", "labels", "-o", "out", cwd=tmp_path)
    for count in counts:
        np.testing.assert_allclose(np.loadtxt(tmp_path / f"out/{count}.tsv"), np.loadtxt(late))


def test_wrong_calls_are_refused_and_write_nothing(neume, tune, late, tmp_path):
    adjust, out = ("labels", "adjust", tune, late, "-o"), tmp_path / "out.tsv"
    assert "never replaced" in neume(*adjust, late, "--force", code=2).stderr
    assert "standard output" in neume(*adjust, "-", code=2).stderr
    assert "cannot keep the moved times" in neume(*adjust, tmp_path / "out.musicxml", code=2).stderr
    assert "--limit is 50" in neume(*adjust, out, "--limit", 50, code=2).stderr
    assert "architecture is harmonic" in neume(*adjust, out, "--model", "harmonic", code=2).stderr
    assert "labels adjust" in neume("transcribe", tune, "-o", out, "--model", "unvoiced", code=2).stderr
    (tmp_path / "short.unv").write_text("5\n" * 100)
    assert "100 labels" in neume(*adjust, out, "--frame-labels", tmp_path / "short.unv", code=1).stderr
    assert not out.exists()


@pytest.mark.parametrize("network", [(), ("model.settings.channels=8", "train.batch=8", "train.frames=49")])
def test_the_common_trainer_teaches_a_classifier_and_sets_its_prior(neume, tune, tmp_path, network):
    for name in "ab":
        shutil.copy(tune, tmp_path / f"{name}.wav")
        write_frame_labels(tmp_path / f"{name}.unv")
    (tmp_path / "c.yaml").write_text(
        "model: {architecture: unvoiced}\n"
        "sets: {tunes: {audio: '{id}.wav', unvoiced: '{id}.unv', splits: {test: b}}}\n"
        "train: {steps: 200, learning_rate: 0.001}\n"
    )
    assert "makes precision equal recall" in neume("train", "c.yaml", *network, cwd=tmp_path).stdout
    scores = json.loads(neume("benchmark", "runs/c/last.safetensors", "c.yaml", "--json", cwd=tmp_path).stdout)["tunes"]
    assert scores["labelled_segments"] == 30
    assert scores["r_precision"] > 0.95
    assert scores["at_own_prior"]["precision"] == pytest.approx(scores["at_own_prior"]["recall"], abs=0.05)
    frames = (np.loadtxt(tmp_path / "a.unv") < 5).sum()
    transitions = load_file(tmp_path / "runs/c/last.safetensors")["transitions"]
    np.testing.assert_allclose(transitions, [16 / (448 - frames + 2), 16 / (frames + 2)], rtol=1e-6)


@pytest.mark.parametrize(("model", "least"), [("unvoiced", 0.87), ("unvoiced-paper", 0.8)])
def test_the_shipped_classifiers_on_mir1k(neume, data_dir, request, model, least):
    config = request.config.rootpath / "configs/unvoiced-paper.yaml"
    scores = json.loads(neume("benchmark", model, config, "--split", "valid", "--json").stdout)["mir1k"]
    assert (scores["labelled_segments"], round(scores["mean_segment_ms"], 1)) == (5907, 100.2)
    assert scores["r_precision"] > least
    assert scores["at_own_prior"]["precision"] == pytest.approx(scores["at_own_prior"]["recall"], abs=0.005)
