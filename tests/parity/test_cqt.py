"""`neume features` against librosa, from the file to the frames."""

import librosa
import numpy as np
import pytest
import soundfile


@pytest.fixture
def check(neume, tmp_path):
    def run(path):
        neume("features", path, "-o", tmp_path / "frames.npy")
        frames = np.load(tmp_path / "frames.npy")
        samples, rate = librosa.load(path, sr=44100)
        lowest = librosa.note_to_hz("C2")
        expected = np.abs(librosa.cqt(samples, sr=rate, hop_length=1024, fmin=lowest, n_bins=168, bins_per_octave=24)).T
        assert frames.dtype == np.float32
        assert frames.shape == expected.shape
        assert np.linalg.norm(frames - expected) / np.linalg.norm(expected) <= 0.01

    return run


def test_the_synthetic_voice(check, neume, tmp_path):
    neume("demo", "-o", tmp_path / "tune.wav")
    check(tmp_path / "tune.wav")


@pytest.mark.parametrize("rate", [16000, 22050, 44100, 48000, 96000])
def test_stereo_noise_which_fills_every_bin(check, tmp_path, rate):
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, (3 * rate + 7, 2)), rate)
    check(tmp_path / "noise.wav")


def test_a_sweep_across_chunks(check, tmp_path):
    soundfile.write(tmp_path / "sweep.wav", librosa.chirp(fmin=60, fmax=9000, sr=44100, duration=45) / 2, 44100)
    check(tmp_path / "sweep.wav")


def test_real_singing(check, data_dir):
    check(min((data_dir / "ssvd/valid").glob("*.opus")))


def test_a_mix_of_voice_and_backing(check, data_dir):
    check(min((data_dir / "mir1k").rglob("*.opus")))
