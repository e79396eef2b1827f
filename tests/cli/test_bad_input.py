"""Damaged audio, batches that go wrong, and input past the limits of docs/limits.md."""

import json
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import time

import numpy as np
import pytest
import soundfile


def need_libtorch(build_dir):
    if not list(build_dir.glob("lib/*neume_models*")):
        pytest.skip("this build has no LibTorch")


def copies(source, folder, count):
    folder.mkdir()
    for number in range(count):
        os.link(source, folder / f"{number}.wav")
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


AUDIO_COMMANDS = [
    "transcribe a.wav -o out/",
    "transcribe a.wav -o out/ --format html",
    "transcribe a.wav -o out/ --format musicxml --tempo auto",
    "transcribe a.wav -o out/ --segments a.tsv --format csv",
    "features a.wav -o out/",
    "labels audit a.wav a.tsv -o out/",
    "labels review a.wav a.tsv -o out/",
    "labels review a.wav a.tsv -o out/ --format wav",
    "separate a.wav -o out/",
    "transcribe a.wav -o out/ --separate",
    "labels adjust a.wav a.tsv -o out/",
]


@pytest.fixture(params=AUDIO_COMMANDS)
def read_audio(request, neume, build_dir, tmp_path):
    """Runs a command on a.wav, and returns the process and the files that it wrote."""
    if "separate" in request.param or "adjust" in request.param:
        need_libtorch(build_dir)
    (tmp_path / "a.tsv").write_text("0\t0.02\t60\n")

    def run(**options):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        process = neume(*request.param.split(), cwd=tmp_path, **options)
        return process, [path for path in (tmp_path / "out").rglob("*") if path.is_file()]

    return run


def test_every_command_takes_next_to_no_sound(read_audio, tmp_path):
    for samples in (np.zeros(0), np.full(7, 0.5), np.sin(np.arange(1023) / 20), np.zeros(44100)):
        soundfile.write(tmp_path / "a.wav", samples, 44100)
        process, files = read_audio()
        assert files and not re.search(r"\bnan\b", process.stdout)


def test_every_command_says_where_the_audio_is_damaged(read_audio, tune, tmp_path):
    samples = soundfile.read(tune)[0]
    samples[44100 * 2] = np.nan
    soundfile.write(tmp_path / "nan.wav", samples, 44100, "FLOAT")
    for content, place in ((tmp_path / "nan.wav").read_bytes(), "2.0"), (tune.read_bytes()[: 44100 * 4 * 3], "3.0"):
        (tmp_path / "a.wav").write_bytes(content)
        process, files = read_audio(code=1)
        assert "a.wav" in process.stderr and place in process.stderr and not files


def test_ten_broken_files_in_a_thousand(neume, encode, tmp_path):
    clip = encode(tmp_path / "clip.wav", "-ss", 0.4, "-t", 0.3)
    songs, whole = copies(clip, tmp_path / "songs", 990), clip.read_bytes()
    for number, content in enumerate([b"", b"no audio", whole[:30], whole[:5000], bytes(9000)] * 2):
        (songs / f"{number}0 broken.wav").write_bytes(content)
    lines = neume("transcribe", songs, "-o", tmp_path / "out", "--format", "tsv", code=1).stderr.splitlines()
    assert sorted(line.split(": ")[1] for line in lines) == sorted(map(str, songs.glob("*broken*")))
    assert list(contents(tmp_path / "out").values()) == [neume("transcribe", clip, "-o", "-").stdout.encode()] * 990


@pytest.fixture(params=["transcribe", "features", "separate"])
def batch(request, neume, build_dir, tune, tmp_path):
    """The command line of a long batch, its folder of results, and what whole results hold."""
    if request.param == "separate":
        need_libtorch(build_dir)
    neume(request.param, shutil.copy(tune, tmp_path / "0.wav"), "-o", tmp_path / "right")
    songs, out = copies(tmp_path / "0.wav", tmp_path / "songs", 2000), tmp_path / "out"
    out.mkdir()
    return [build_dir / "bin/neume", request.param, songs, "-o", out], out, contents(tmp_path / "right")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_batch_leaves_only_whole_results(batch, stop):
    command, out, right = batch
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while len(list(out.glob("[0-9]*"))) < 6 and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(stop)
    left = contents(out)
    assert process.returncode == -stop and 6 <= len(left) < 2000
    for name, content in left.items():
        # A MIDI file holds its song's name before the notes.
        assert content[-100:] == right["0." + name.split(".", 1)[1]][-100:] and len(content) > 100, name


def test_a_full_disk_keeps_the_finished_results_and_no_piece(batch, encode, tmp_path):
    command, out, right = batch
    command[2:3] = [tmp_path / "0.wav", encode(tmp_path / "long.wav", loops=3)]

    def leave_room_for_the_tune():
        room = max(map(len, right.values())) + 10
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    process = subprocess.run(command, capture_output=True, text=True, preexec_fn=leave_room_for_the_tune)
    assert process.returncode == 1 and "long" in process.stderr and "cannot write" in process.stderr
    assert contents(out) == right


def wav(rate, channels):
    layout = struct.pack("<HHIIHH", 1, channels, rate, 2 * rate * channels % 2**32, 2 * channels % 2**16, 16)
    return b"RIFF\x24\x10\0\0WAVEfmt \x10\0\0\0" + layout + b"data\0\x10\0\0" + bytes(4096)


def checkpoint(header):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text


HUGE_ARRAY = {"w": {"dtype": "F32", "shape": [2**20, 2**20], "data_offsets": [0, 2**42]}}
LAUGHS = "a: &0 [x, x]\n" + "".join(f"k{n}: &{n + 1} [{f'*{n}, ' * 9}x]\n" for n in range(9))
AUDIO, NOTES, MODEL, CONFIG = "transcribe {}", "convert {} -o out.csv", "transcribe a.wav --model {}", "prepare {}"
PAST_A_LIMIT = {
    "fast.wav": (AUDIO, wav(2_000_000_000, 1), 0, "768"),
    "slow.wav": (AUDIO, wav(1, 1), 0, "768"),
    "wide.wav": (AUDIO, wav(44100, 65), 0, "64"),
    "wider.wav": (AUDIO, wav(44100, 30000), 0, "wider.wav"),
    "track.mid": (NOTES, b"MThd\0\0\0\6\0\1\0\1\1\xe0MTrk\xff\xff\xff\xf0\0", 0, "cut short"),
    "tracks.mid": (NOTES, b"MThd\0\0\0\6\0\1\xff\xff\1\xe0", 0, "tracks.mid"),
    "long.tsv": (NOTES, b"0\t1\t60\n", 2**33, "100 MB"),
    "late.tsv": (NOTES, b"0\t1e300\t60\n", 0, "limit"),
    "deep.json": (NOTES, b"[" * 5_000_000, 0, "deep.json"),
    "header.safetensors": (MODEL, struct.pack("<Q", 2**32), 2**33, "header"),
    "array.safetensors": (MODEL, checkpoint(HUGE_ARRAY), 2**33, "array.safetensors"),
    "shape.safetensors": (
        MODEL,
        checkpoint({"w": HUGE_ARRAY["w"] | {"shape": [1e99], "data_offsets": [0, 0]}}),
        0,
        "size",
    ),
    "long.yaml": (CONFIG, b"", 2**33, "limit"),
    "deep.yaml": (CONFIG, b"a: " + b"[" * 20 + b"]" * 20, 0, "16 deep"),
    "deeper.yaml": (CONFIG, b"a: " + b"[" * 199_000, 0, "deeper.yaml"),
    "many.yaml": (CONFIG, b"a: [" + b"1," * 99_990 + b"]", 0, "values"),
    "keys.yaml": (CONFIG, "".join(f"k{n}: 1\n" for n in range(19_000)).encode(), 0, "keys"),
    "laughs.yaml": (CONFIG, LAUGHS.encode(), 0, "values"),
    "loop.yaml": (CONFIG, b"extends: loop.yaml", 0, "loop"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_in_little_memory(measure_memory, tmp_path, name):
    command, content, size, cause = PAST_A_LIMIT[name]
    (tmp_path / name).write_bytes(content)
    os.truncate(tmp_path / name, size or len(content))
    soundfile.write(tmp_path / "a.wav", np.zeros(9), 44100)
    process, peak_mb = measure_memory(*command.format(name).split(), cwd=tmp_path)
    assert process.returncode == 1 and process.stderr.count("\n") == 1 and cause in process.stderr, process.stderr
    assert peak_mb < 200
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted([name, "a.wav"])
