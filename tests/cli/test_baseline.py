"""`--model baseline` on the synthetic voice. Only its onsets are learned, so pitch and offsets test the rules."""

import numpy as np
import soundfile

PITCHES = [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62]
ONSETS = [*np.arange(0.5, 7, 0.5), 7.25, 7.5]


def test_the_demo_comes_back_in_whole_semitones_across_chunks(neume, encode, tmp_path):
    song = encode(tmp_path / "long.wav", loops=5)
    neume("transcribe", song, "--model", "baseline", "--pitch", "sung", "-o", tmp_path / "notes.tsv")
    notes = np.loadtxt(tmp_path / "notes.tsv").reshape(6, len(PITCHES), 3)
    starts = 9 * np.arange(6)
    assert (notes[:, :, 2] == PITCHES).all()
    assert np.abs(notes[:, :, 0] - starts[:, None] - ONSETS).max() < 0.05
    assert np.abs(notes[:, -1, 1] - starts - 8.5).max() < 0.05


def test_silence_has_no_notes(neume, tmp_path):
    for count in (0, 7, 1023, 44100):
        soundfile.write(tmp_path / f"{count}.wav", np.zeros(count), 44100)
    neume("transcribe", tmp_path, "--model", "baseline", "--format", "tsv")
    assert [file.read_text() for file in tmp_path.glob("*.tsv")] == [""] * 4
