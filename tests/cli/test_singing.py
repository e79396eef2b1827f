"""The shipped models on the synthetic voice, and on the recordings that break transcribers."""

import json

import numpy as np
import pytest
import soundfile

RATE = 44100
PITCHES = [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62]
ONSETS = [*np.arange(0.5, 6.75, 0.5), 7.25, 7.5]


@pytest.fixture
def notes_of(neume, tmp_path):
    """The notes of a file or of samples, as an array [notes, 3]."""

    def run(audio, *options, model="harmonic"):
        if isinstance(audio, np.ndarray):
            soundfile.write(tmp_path / "samples.wav", audio, RATE, "FLOAT")
            audio = tmp_path / "samples.wav"
        songs = json.loads(neume("transcribe", audio, "-o", "-", "--format", "json", "--model", model, *options).stdout)
        return np.reshape(songs.popitem()[1], (-1, 3))

    return run


@pytest.fixture(scope="module")
def samples(tune):
    return soundfile.read(tune)[0]


def assert_same(notes, clean):
    """COnP F1 of at least 0.95, and a median onset shift under 10 ms."""
    shifts = np.abs(notes[:, None, 0] - clean[None, :, 0])
    matches = (shifts <= 0.05) & (notes[:, None, 2] == clean[None, :, 2])
    assert 2 * min(matches.any(0).sum(), matches.any(1).sum()) >= 0.95 * (len(notes) + len(clean)) > 0
    assert np.median(shifts[matches]) < 0.01


def test_the_demo_comes_back_as_it_was_written(notes_of, tune):
    notes = notes_of(tune)
    assert list(notes[:, 2]) == PITCHES
    assert np.abs(notes[:, 0] - ONSETS).max() < 0.05


@pytest.mark.parametrize("model", ["harmonic", "efficientnet"])
@pytest.mark.parametrize("count", [0, 7, 1023, RATE])
def test_silence_has_no_notes(notes_of, model, count):
    assert len(notes_of(np.zeros(count), model=model)) == 0


@pytest.mark.parametrize("count", [7, 1023, 10 * RATE])
def test_hiss_has_no_notes(notes_of, count):
    assert len(notes_of(np.random.default_rng(0).normal(0, 1e-3, count))) == 0


def test_half_a_second_holds_one_note(notes_of, samples):
    assert list(notes_of(samples[int(0.45 * RATE) : int(0.95 * RATE)])[:, 2]) == PITCHES[:1]


def test_notes_at_the_first_and_last_sample_are_kept(notes_of, samples):
    notes = notes_of(samples[RATE // 2 : 8 * RATE])
    assert list(notes[:, 2]) == PITCHES
    assert notes[0, 0] < 0.05 and notes[-1, 1] > 7.4


def test_a_click_does_not_hide_a_quiet_tune(notes_of, samples):
    quiet = samples * 10 ** (-30 / 20)
    quiet[RATE // 10] = 1
    assert_same(notes_of(quiet), notes_of(samples))


def test_floats_beyond_one_give_the_same_notes(notes_of, samples):
    assert_same(notes_of(samples * 30000), notes_of(samples))


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.wav", "-ar 8000"), ("a.wav", "-c:a pcm_u8"), ("a.mp3", ""), ("a.opus", ""), ("a.m4a", "-aac_coder fast")],
)
def test_poorer_copies_give_the_same_notes(notes_of, tune, encode, tmp_path, name, options):
    assert_same(notes_of(encode(tmp_path / name, *options.split())), notes_of(tune))


def test_nine_minutes_do_not_drift(notes_of, tune, encode, tmp_path):
    notes = notes_of(encode(tmp_path / "long.wav", "-ar", 48000, loops=59))
    assert_same(notes[notes[:, 0] > 531] - [531, 531, 0], notes_of(tune))
