import json
import signal
import subprocess

import numpy as np
import pytest
import soundfile


@pytest.fixture(scope="module")
def samples(tune):
    return soundfile.read(tune, dtype="float32")[0]


@pytest.fixture(scope="module")
def live(build_dir):
    def start(*arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([build_dir / "bin" / "neume", "live", *map(str, arguments)], bufsize=0, **pipes)

    return start


def events_of(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(("model", "rate", "block_bytes"), [("harmonic-live", 48000, 1001), ("harmonic", 16000, 65536)])
def test_the_ends_are_the_notes_of_transcribe(neume, live, encode, tmp_path, model, rate, block_bytes):
    path = encode(tmp_path / "tune.wav", "-ar", rate, "-c:a", "pcm_f32le")
    expected = np.loadtxt(neume("transcribe", path, "--model", model, "--pitch", "sung", "-o", "-").stdout.splitlines())
    raw = soundfile.read(path, dtype="float32")[0].tobytes()
    process = live("--rate", rate, *(["--model", model] if model == "harmonic" else []))
    for first in range(0, len(raw), block_bytes):
        process.stdin.write(raw[first : first + block_bytes])
    events = events_of(process.communicate()[0])
    assert process.returncode == 0
    assert len(expected) >= 10
    assert [event["event"] for event in events] == ["start", "end"] * len(expected)
    assert [event["onset"] for event in events[::2]] == expected[:, 0].tolist()
    assert [[event["onset"], event["offset"], event["pitch"]] for event in events[1::2]] == expected.tolist()


def test_a_start_comes_within_650_ms_of_audio_and_ctrl_c_ends_the_note(live, samples):
    onset = events_of(live().communicate(samples.tobytes())[0])[0]["onset"]
    process = live()
    process.stdin.write(samples[: int((onset + 0.65) * 44100)].tobytes())
    assert json.loads(process.stdout.readline())["onset"] == onset
    process.send_signal(signal.SIGINT)  # A terminal also stops the recorder, which closes the pipe.
    rest = events_of(process.communicate()[0])
    assert process.returncode == 0
    assert (rest[0]["event"], rest[0]["onset"]) == ("end", onset)
    assert rest[-1]["event"] == "end"


def test_input_that_is_not_raw_floats_is_refused(live, tune, samples):
    for raw in [tune.read_bytes(), (samples * 32767).astype(np.int16).tobytes(), bytes(4001)]:
        process = live()
        assert b"give raw mono float32" in process.communicate(raw)[1]
        assert process.returncode == 1


def test_no_input_gives_no_lines(neume):
    assert neume("live", input="").stdout == ""


def test_wrong_calls(neume):
    assert "peak of a whole recording" in neume("live", "--model", "efficientnet", input="", code=2).stderr
    assert "sample rate is 44" in neume("live", "--rate", 44, input="", code=2).stderr
