"""Arguments, outputs and failures, with untrained models."""

import csv
import json
import os
import shutil
import signal
import subprocess
import time
import wave

import pytest


@pytest.fixture(scope="module")
def clip(encode, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("clip") / "clip.wav", "-t", 2)


@pytest.fixture
def transcribe(neume, untrained, tmp_path):
    def run(*arguments, model="harmonic", **options):
        return neume("transcribe", "--model", untrained[model], *arguments, cwd=tmp_path, **options)

    return run


@pytest.fixture
def place(clip, tmp_path):
    """Puts copies of the clip in the test's folder."""

    def run(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(clip, tmp_path / name)

    return run


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def rows(text):
    return [[float(field) for field in line.split("\t")] for line in text.splitlines()]


def write_silence(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
        file.writeframes(bytes(2 * samples))


def test_the_result_goes_beside_the_input_and_nothing_is_printed(transcribe, place, tmp_path):
    place("歌 #1.final.v2.wav", "-x.wav", "plain")
    process = transcribe("--", "歌 #1.final.v2.wav", "-x.wav", "plain")
    assert process.stdout == process.stderr == ""
    assert [name for name in files_in(tmp_path) if "mid" in name] == ["-x.mid", "plain.mid", "歌 #1.final.v2.mid"]
    assert (tmp_path / "plain.mid").read_bytes().startswith(b"MThd")


@pytest.mark.parametrize("model", ["harmonic", "efficientnet"])
def test_every_format_and_standard_input_give_the_same_notes(transcribe, clip, tmp_path, model):
    notes = rows(transcribe(clip, "-o", "-", model=model).stdout)
    assert notes
    transcribe(clip, "-o", "a.json", model=model)
    assert json.loads((tmp_path / "a.json").read_text()) == {"clip": notes}
    with subprocess.Popen(["cat", clip], stdout=subprocess.PIPE) as cat:
        table = transcribe("-", "--format", "csv", "--threads", 1, stdin=cat.stdout, model=model).stdout
    assert [list(map(float, row[:3])) for row in csv.reader(table.splitlines()[1:])] == notes


def test_a_folders_tree_is_mirrored_and_gives_the_ids(transcribe, place, tmp_path):
    place("set/1/Mixture.mp3", "set/2/Mixture.mp3")
    for number, inputs in enumerate([["set"], ["set/1/Mixture.mp3", "set/2/Mixture.mp3"], ["set/1", "set/2", "set/1"]]):
        transcribe(*inputs, "-o", number, "--format", "tsv")
        assert files_in(tmp_path / str(number)) == ["1/Mixture.tsv", "2/Mixture.tsv"]
        assert list(json.loads(transcribe(*inputs, "-o", "-").stdout)) == ["1", "2"]


def test_inputs_that_share_a_stem_each_get_a_result(transcribe, place, tmp_path):
    place("take.wav", "take.mp3")
    transcribe(".")
    assert files_in(tmp_path) == ["take.mp3", "take.mp3.mid", "take.wav", "take.wav.mid"]


def test_a_file_that_was_not_named_is_replaced_only_by_force(transcribe, place, tmp_path):
    place("a.wav", "b.wav")
    (tmp_path / "a.mid").write_text("mine")
    assert transcribe("a.wav", "b.wav", code=1).stderr == "neume: a.mid: exists already; --force replaces it\n"
    assert (tmp_path / "a.mid").read_text() == "mine"
    result = (tmp_path / "b.mid").read_bytes()
    for arguments in (["--force"], ["-o", "a.mid"]):
        (tmp_path / "a.mid").write_text("mine")
        transcribe("a.wav", *arguments)
        assert (tmp_path / "a.mid").read_bytes()[-50:] == result[-50:]


def test_an_input_is_never_replaced(transcribe, place, clip, tmp_path):
    place("a.mid")
    (tmp_path / "link.tsv").symlink_to("a.mid")
    for arguments in ([], ["-o", "./a.mid"], ["-o", "link.tsv"], ["-o", "-", "--pitch-curve", "a.mid"]):
        assert "is an input" in transcribe("a.mid", "--force", *arguments, code=2).stderr
    assert (tmp_path / "a.mid").read_bytes() == clip.read_bytes()


def test_each_failure_gets_a_line_and_the_rest_still_run(transcribe, place, tmp_path):
    place("good.wav")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text\n.wav").write_text("no audio")
    (tmp_path / "bare").mkdir()
    process = transcribe("gone.wav", "empty.wav", "good.wav", "text\n.wav", "bare", "-o", "all.json", code=1)
    named = sorted(line.split(": ")[1] for line in process.stderr.splitlines())
    assert named == ["bare", "empty.wav", "gone.wav", "text .wav"]
    assert list(json.loads((tmp_path / "all.json").read_text())) == ["good"]


def test_a_failure_leaves_the_old_result_alone(transcribe, tmp_path):
    (tmp_path / "old.tsv").write_text("mine")
    transcribe("gone.wav", "-o", "old.tsv", code=1)
    assert (tmp_path / "old.tsv").read_text() == "mine"


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "a.wav --loud",
        "a.wav --format wav",
        "a.wav -o a.xyz",
        "a.wav -o a.mid --format json",
        "a.wav b.wav -o both.mid",
        "a.wav b.wav --pitch-curve both.csv",
        "a.wav -o a.csv --pitch-curve a.csv",
        "a.wav -",
        "a.wav --device gpu",
        "a.wav --threads -1",
        "a.wav --threads 100000",
        "a.wav --onset-threshold nan",
        "a.wav --silence-threshold 50",
        "a.wav --start 2 --end 1",
        "a.wav --channel -2",
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(transcribe, place, tmp_path, arguments):
    place("a.wav", "b.wav")
    message = transcribe(*arguments.split(), code=2).stderr
    assert message.startswith("neume: ") and message.count("\n") == 1
    assert files_in(tmp_path) == ["a.wav", "b.wav"]


def test_what_the_machine_lacks_is_named(transcribe, neume, clip):
    assert "cannot use cuda:99" in transcribe(clip, "--device", "cuda:99", code=1).stderr
    assert "no such checkpoint" in neume("transcribe", clip, "--model", "nobody", code=1).stderr
    assert "cannot write: Not a directory" in transcribe(clip, "-o", clip / "a.mid", code=1).stderr


def test_score_pitch_is_whole_and_sung_pitch_is_not(transcribe, clip):
    assert all(pitch.is_integer() for *_, pitch in rows(transcribe(clip, "-o", "-").stdout))
    assert not all(pitch.is_integer() for *_, pitch in rows(transcribe(clip, "-o", "-", "--pitch", "sung").stdout))


def test_an_excerpt_has_the_times_of_the_whole(transcribe, tune):
    whole = rows(transcribe(tune, "-o", "-", "--pitch", "sung").stdout)
    part = rows(transcribe(tune, "-o", "-", "--pitch", "sung", "--start", 4, "--end", 7).stdout)
    inner = [note for note in whole if note[0] > 4.2 and note[1] < 6.8]
    assert inner and all(note in part for note in inner)
    assert part[0][0] >= 4 and part[-1][1] <= 7
    assert "ends at 9.00 s" in transcribe(tune, "-o", "-", "--start", 10, code=1).stderr


def test_the_pitch_curve_has_a_row_for_each_frame(transcribe, place, tmp_path):
    place("a.wav", "b.wav")
    transcribe("a.wav", "b.wav", "--pitch-curve", "curves", "--start", 1)
    assert files_in(tmp_path / "curves") == ["a.pitch.csv", "b.pitch.csv"]
    curve = list(csv.DictReader((tmp_path / "curves/a.pitch.csv").read_text().splitlines()))
    assert [round(float(row["time"]) * 44100 / 1024) for row in curve] == list(range(44, 87))
    assert all(36 <= float(row["pitch"]) < 120 and 0 <= float(row["confidence"]) <= 1 for row in curve)


def test_an_interrupt_leaves_no_partial_file(build_dir, tmp_path):
    write_silence(tmp_path / "long.wav", 0)
    os.truncate(tmp_path / "long.wav", 2**32)  # Thirteen hours that take no room, under a header with no length.
    command = [build_dir / "bin" / "neume", "features", tmp_path / "long.wav"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while files_in(tmp_path) == ["long.wav"] and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert files_in(tmp_path) == ["long.wav"]


def test_the_instruction_set_can_be_forced(neume, clip):
    def run(name, *arguments, **options):
        return neume(*arguments, env=os.environ | {"NEUME_INSTRUCTION_SET": name}, **options)

    plainest = run("none", "transcribe", clip, "-o", "-", code=1).stderr.split()[-1]
    assert plainest in run(plainest, "info").stdout
    forced, usual = (rows(run(name, "transcribe", clip, "-o", "-").stdout) for name in (plainest, ""))
    assert forced and forced == [pytest.approx(note, abs=1e-3) for note in usual]


def test_info_names_the_version_and_the_devices(neume):
    lines = [line.split() for line in neume("info").stdout.splitlines()]
    assert lines[0] == neume("--version").stdout.split()
    assert lines[1][0] == "cpu" and lines[2][0].startswith("cuda")
