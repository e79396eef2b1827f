import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("NEUME_BUILD", ROOT / "build")).resolve()


@pytest.fixture(scope="session")
def data_dir():
    if "NEUME_DATA" not in os.environ:
        pytest.skip("NEUME_DATA does not name the folder of research data")
    return Path(os.environ["NEUME_DATA"]).resolve()


@pytest.fixture(scope="session")
def neume(build_dir):
    """Runs the program, checks its exit code, and returns the finished process with its output as text."""

    def run(*arguments, code=0, **options):
        command = [build_dir / "bin" / "neume", *map(str, arguments)]
        process = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert process.returncode == code, process.stderr
        return process

    return run


@pytest.fixture(scope="session")
def tune(neume, tmp_path_factory):
    """Nine seconds of the synthetic voice, as float WAV."""
    path = tmp_path_factory.mktemp("tune") / "tune.wav"
    neume("demo", "-o", path)
    return path
