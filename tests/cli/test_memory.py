"""Ten minutes with no silence take the memory of one."""

import subprocess

import pytest

SECONDS = (60, 600)


@pytest.fixture(scope="module")
def recordings(tune, tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    sung = ["-i", tune, "-af", "atrim=0.5:8.5,aloop=-1:352800"]
    outputs = {"wav": [], "raw": ["-f", "f32le"]}
    for seconds in SECONDS:
        for kind, options in outputs.items():
            command = ["ffmpeg", "-nostdin", "-v", "error", *sung, "-t", str(seconds), *options, f"{seconds}.{kind}"]
            subprocess.run(command, cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("command", ["transcribe {} -o -", "separate {} --threads 1", "live --rate 44100"])
def test_memory_is_flat_from_one_minute_on(measure_memory, recordings, command):
    def peak(seconds):
        with (recordings / f"{seconds}.raw").open() as samples:
            process, size = measure_memory(
                *command.replace("{}", f"{seconds}.wav").split(), cwd=recordings, stdin=samples
            )
        assert process.returncode == 0, process.stderr
        return size

    short, long = map(peak, SECONDS)
    assert long < 1.1 * short
