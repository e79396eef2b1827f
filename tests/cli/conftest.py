import subprocess

import pytest


@pytest.fixture(scope="session")
def encode(tune):
    """Has ffmpeg write the tune to a path, with options for the output."""

    def run(path, *options, loops=0, extra_input=()):
        path.parent.mkdir(parents=True, exist_ok=True)
        source = ["-stream_loop", str(loops), "-i", tune, *extra_input]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *source, *map(str, options), f"file:{path}"], check=True)
        return path

    return run


@pytest.fixture(scope="session")
def untrained(build_dir, tmp_path_factory):
    """The path of an untrained checkpoint of each architecture. They find notes in anything, and always the same."""
    folder = tmp_path_factory.mktemp("models")
    subprocess.run([build_dir / "bin" / "write_random_checkpoints", folder], check=True)
    return {path.stem: path for path in folder.iterdir()}
