"""However a tune is stored, placed or batched, every shipped model gives the notes of the clean file."""

import json
import subprocess

import mir_eval
import numpy as np
import pytest
import soundfile

RATE = 44100
MODELS = ["harmonic", "harmonic-live", "efficientnet", "baseline"]
ENCODINGS = {
    "a.mp3": "",
    "b.opus": "-c:a libopus",
    "c.m4a": "",
    "aac.mp3": "-f mp4",
    "SONG.WAV": "",
    "no extension": "-f flac",
    "8 kHz.wav": "-ar 8000",
    "22 kHz.wav": "-ar 22050",
    "48 kHz, 24 bits.wav": "-ar 48000 -c:a pcm_s24le",
    "96 kHz, 32 bits.wav": "-ar 96000 -c:a pcm_s32le",
    "192 kHz.wav": "-ar 192000",
    "8 bits.wav": "-c:a pcm_u8",
    "no length.wav": "-seekable 0",
}
CHANGES = {
    "inverted": lambda tune: np.stack([tune, -tune], 1),
    "beyond one": lambda tune: 8 * tune,
    "quiet": lambda tune: tune * 10 ** (-30 / 20),
}


def tone(pitch, seconds, partials=5):
    """Dead steady, with 10 ms fades."""
    time = np.arange(round(seconds * RATE)) / RATE
    wave = sum(np.sin(2 * np.pi * k * 440 * 2 ** ((pitch - 69) / 12) * time) / k for k in range(1, partials + 1))
    return 0.25 * wave * np.minimum(1, np.minimum(time, time[::-1]) / 0.01)


def tones(pitches, partials=5):
    """A note of 0.4 s every 0.5 s, from 0.5 s on."""
    notes = [np.pad(tone(pitch, 0.4, partials), (0, RATE // 10)) for pitch in pitches]
    return np.pad(np.concatenate(notes), RATE // 2)


def assert_same(notes, clean, most_shift_s=0.01):
    reference, estimate = ((rows[:, :2], mir_eval.util.midi_to_hz(rows[:, 2])) for rows in (clean, notes))
    pairs = np.array(mir_eval.transcription.match_notes(*reference, *estimate, offset_ratio=None)).reshape(-1, 2)
    assert len(clean) > 0 and 2 * len(pairs) / (len(clean) + len(notes)) >= 0.95, (notes, clean)
    assert abs(np.median(notes[pairs[:, 1], 0] - clean[pairs[:, 0], 0])) < most_shift_s


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return request.param


@pytest.fixture(scope="module", params=["voice", "tones"])
def samples(request, tune):
    return soundfile.read(tune)[0] if request.param == "voice" else tones([60, 62, 64, 65, 67, 69, 71, 72, 67, 64, 60])


@pytest.fixture(scope="module")
def notes_in(neume, model):
    def run(*arguments):
        songs = json.loads(neume("transcribe", *arguments, "--model", model, "--format", "json", "-o", "-").stdout)
        return {name: np.array(notes).reshape(-1, 3) for name, notes in songs.items()}

    return run


@pytest.fixture
def hear(notes_in, tmp_path):
    """The notes of some samples."""

    def run(samples, *options):
        soundfile.write(tmp_path / "a.wav", samples, RATE, "FLOAT")
        return notes_in(tmp_path / "a.wav", *options)["a"]

    return run


@pytest.fixture(scope="module")
def copies(samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    for name, change in {"clean": np.asarray, **CHANGES}.items():
        soundfile.write(folder / f"{name}.wav", change(samples), RATE, "FLOAT")
    outputs = [word for name, options in ENCODINGS.items() for word in (*options.split(), name)]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-i", "clean.wav", *outputs], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def heard(notes_in, copies):
    return notes_in(copies)


@pytest.mark.parametrize("name", [*ENCODINGS, *CHANGES])
def test_a_copy_gives_the_same_notes(heard, name):
    assert_same(heard[name.split(".")[0]], heard["clean"])


def test_a_clip_alone_gives_what_it_gives_among_louder_and_longer_ones(hear, notes_in, samples, tmp_path):
    alone = hear(samples / 20)
    soundfile.write(tmp_path / "0.wav", np.tile(samples, 2), RATE)
    assert np.array_equal(notes_in(tmp_path)["a"], alone)


def test_no_sound_gives_no_notes(notes_in, tmp_path):
    for count in (0, 7, 1023):
        soundfile.write(tmp_path / f"{count}.wav", tone(60, 1)[5000 : 5000 + count], RATE)
    soundfile.write(tmp_path / "zeros.wav", np.zeros(3 * RATE), RATE)
    songs = notes_in(tmp_path, "--pitch-curve", tmp_path / "curves")
    assert {name: len(notes) for name, notes in songs.items()} == {"0": 0, "7": 0, "1023": 0, "zeros": 0}
    assert "nan" not in (tmp_path / "curves/zeros.pitch.csv").read_text()


@pytest.mark.parametrize("model", MODELS[:2], indirect=True)
def test_hiss_and_a_click_change_nothing(hear, samples):
    assert len(hear(np.random.default_rng(1).normal(0, 1e-3, 20 * RATE))) == 0
    clicked = samples * 10 ** (-30 / 20)
    clicked[RATE // 5] = 1
    assert_same(hear(clicked), hear(samples))


def held_notes(tune):
    """Half a second from the middle of the voice's last note, and steady tones."""
    voice = soundfile.read(tune)[0][round(7.8 * RATE) : round(8.3 * RATE)]
    return [(62, voice), (57, tone(57, 0.5)), (69, tone(69, 0.5, partials=1)), (64, tone(64, 0.5, partials=12))]


def test_half_a_second_of_one_note_gives_that_note(hear, tune):
    for pitch, samples in held_notes(tune):
        notes = hear(samples)
        assert len(notes) == 1 and notes[0, 2] == pitch, (pitch, notes)
        assert notes[0, 0] < 0.05 and 0.4 < notes[0, 1] <= 0.5, (pitch, notes)


def test_notes_on_the_first_and_the_final_sample_are_kept(hear, samples):
    whole = hear(samples)
    start_s, end_s = 0.6, whole[-1, :2].mean()
    notes = hear(samples[round(start_s * RATE) : round(end_s * RATE)])
    assert list(notes[:, 2]) == list(whole[:, 2])
    assert notes[0, 0] < 0.05 and -0.05 < notes[-1, 1] - (end_s - start_s) < 1e-4


def test_a_delay_of_any_length_delays_the_notes(hear, samples, model):
    clean = hear(samples)
    most_shift_s = 512 / RATE if model == "efficientnet" else 0.01  # The paper's decoder puts times on frames.
    for delay in np.random.default_rng(2).integers(2 * RATE, size=3):
        assert_same(hear(np.pad(samples, (delay, 0))) - np.array([1, 1, 0]) * delay / RATE, clean, most_shift_s)


def test_a_transposed_tune_gives_transposed_notes(hear, notes_in, samples, tmp_path):
    clean = hear(samples)
    for semitones in np.random.default_rng(3).choice([-7, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5], 3, replace=False):
        rate = round(RATE * 2 ** (semitones / 12))
        soundfile.write(tmp_path / "b.wav", samples, rate)
        assert_same(notes_in(tmp_path / "b.wav")["b"] * [rate / RATE, rate / RATE, 1] - [0, 0, semitones], clean)


@pytest.mark.parametrize("model", MODELS[:1], indirect=True)
def test_nine_minutes_do_not_drift(hear, samples):
    period_s = len(samples) / RATE
    repeats = round(540 / period_s)
    notes = hear(np.tile(samples, repeats))
    last_s = (repeats - 1) * period_s
    assert_same(notes[notes[:, 0] >= last_s] - [last_s, last_s, 0], notes[notes[:, 0] < period_s])


@pytest.mark.parametrize("model", MODELS[:2], indirect=True)
@pytest.mark.parametrize("partials", [1, 3, 10])
def test_plain_tones_are_notes(hear, partials):
    pitches = [48, 55, 55, 60, 64, 67, 72, 76]
    assert_same(hear(tones(pitches, partials)), np.array([[i / 2, i / 2 + 0.4, p] for i, p in enumerate(pitches, 1)]))
