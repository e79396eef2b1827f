import subprocess

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file, save_file
from scipy.special import expit


@pytest.fixture(scope="session")
def sung(neume, tmp_path_factory):
    """The synthetic voice, and its CQT frames."""
    folder = tmp_path_factory.mktemp("sung")
    neume("demo", "-o", folder / "tune.wav")
    neume("features", folder / "tune.wav", "-o", folder / "tune.npy")
    return folder / "tune.wav", np.load(folder / "tune.npy")


@pytest.fixture(scope="session")
def shipped(build_dir):
    return lambda name: build_dir / "share" / "neume" / "models" / f"{name}.safetensors"


@pytest.fixture
def run_module(build_dir, tmp_path):
    """The outputs of a checkpoint's LibTorch module, for those levelled frames that have all of their context."""

    def run(checkpoint, frames):
        save_file({"frames": np.ascontiguousarray(frames)}, tmp_path / "arrays")
        subprocess.run([build_dir / "bin" / "run_module", checkpoint, tmp_path / "arrays"], check=True)
        return load_file(tmp_path / "arrays")["outputs"]

    return run


@pytest.fixture(scope="session")
def assert_same_logits():
    """Holds EfficientNet's outputs for the windows of `frames` to 1e-4.

    Almost silent windows can miss that narrowly (docs/export.md). The test then ends as an expected failure,
    so call this last.
    """

    def check(actual, expected, frames):
        audible = sliding_window_view(frames.max(1), 11).max(1)[: len(expected)] > 0.05
        assert actual[audible] == pytest.approx(expected[audible], abs=1e-4)
        assert expit(actual) == pytest.approx(expit(expected), abs=1e-4)
        assert len(expected) == 1 or audible.mean() > 0.75
        if (error := np.abs(actual - expected).max()) > 1e-4:
            pytest.xfail(f"logits of almost silent windows differ by {error:.2e}, where the goal is 1e-4")

    return check
