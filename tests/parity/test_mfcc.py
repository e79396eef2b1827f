"""The paper's unvoiced-frame classifier against librosa and NumPy, from the file to the log-odds."""

import subprocess

import librosa
import numpy as np
import pytest
import soundfile
from safetensors.numpy import load_file


def expected_features(path):
    samples, rate = librosa.load(path, sr=16000)
    mfcc = librosa.feature.mfcc(y=librosa.util.normalize(samples), sr=rate, n_mfcc=20, n_fft=512, hop_length=320)
    return [mfcc.T, librosa.feature.delta(mfcc).T, librosa.feature.delta(mfcc, order=2).T]


def expected_log_odds(features, weights):
    rows = np.pad((features - weights["mean"]) / weights["deviation"], [(5, 5), (0, 0)])
    values = np.stack([rows[i : i + 11].ravel() for i in range(1, len(features))])  # Label 0 is centred on frame 1.
    for layer in range(1, 5):
        values = values @ weights[f"linear{layer}.weight"].astype(np.float32).T + weights[f"linear{layer}.bias"]
        values = np.maximum(values, 0) if layer < 4 else values[:, 0]
    return values


@pytest.fixture(params=["cpu", "cuda"])
def check(request, neume, build_dir, tmp_path):
    if request.param == "cuda" and "cuda:0" not in neume("info").stdout:
        pytest.skip("no GPU")

    def run(path):
        subprocess.run([build_dir / "bin" / "run_mfcc", path, request.param, tmp_path / "arrays"], check=True)
        ours = load_file(tmp_path / "arrays")
        expected = expected_features(path)
        for part, wanted in zip(np.hsplit(ours["features"], 3), expected, strict=True):
            assert part.shape == wanted.shape
            assert np.linalg.norm(part - wanted) <= 1e-4 * np.linalg.norm(wanted)
        weights = load_file(build_dir / "share/neume/models/unvoiced-paper.safetensors")
        np.testing.assert_allclose(ours["log_odds"], expected_log_odds(np.hstack(expected), weights), atol=0.01)

    return run


def test_the_synthetic_voice_with_its_digital_silence(check, neume, tmp_path):
    neume("demo", "-o", tmp_path / "tune.wav")
    check(tmp_path / "tune.wav")


def test_noise_that_swells_across_blocks(check, tmp_path):
    count = 45 * 16000 + 7
    noise = np.random.default_rng(0).normal(0, 0.01, count) * np.geomspace(1e-5, 1, count)
    soundfile.write(tmp_path / "noise.wav", noise, 16000, subtype="FLOAT")
    check(tmp_path / "noise.wav")


def test_real_singing(check, data_dir):
    check(data_dir / "mir1k/Wavfile/bug_1_07.opus")
