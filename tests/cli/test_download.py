"""The MIR-ST500 downloader, against a stand-in for yt-dlp."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "download_mir_st500.py"
STAND_IN = """
import json, os, pathlib, signal, sys
link = sys.argv[-1]
song = link.rpartition("/")[2]
with open("calls", "a") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
output = pathlib.Path(sys.argv[sys.argv.index("--output") + 1] % {"ext": "mp3"})
fate = json.load(open("fates")).get(song)
if fate == "kill":
    output.with_suffix(".webm.part").write_text("resumed ")
    output.write_text("half")
    os.kill(os.getppid(), signal.SIGKILL)
elif fate:
    sys.exit(f"WARNING: something else\\nERROR: [youtube] {song}: {fate}")
elif not output.exists():
    part = output.with_suffix(".webm.part")
    output.write_text((part.read_text() if part.exists() else "") + song)
"""
FOLDER = "100% songs"


@pytest.fixture
def download(tmp_path):
    """Returns the process, and the arguments of each call of the stand-in."""
    program = tmp_path / "yt-dlp"
    program.write_text(f"#!{sys.executable} -S\n{STAND_IN}")
    program.chmod(0o755)

    def run(songs, fates, *options, code=0):
        (tmp_path / "links.json").write_text(json.dumps({song: f"https://example.invalid/{song}" for song in songs}))
        (tmp_path / "fates").write_text(json.dumps(fates))
        (tmp_path / "calls").write_text("")
        command = [sys.executable, SCRIPT, "links.json", "-o", FOLDER, "--yt-dlp", program, *options]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert process.returncode == code, process.stderr
        return process, [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]

    return run


def songs_in(tmp_path):
    folder = tmp_path / FOLDER
    return {path.parent.relative_to(folder).as_posix(): path.read_text() for path in folder.glob("*/*/Mixture.mp3")}


def test_it_tells_songs_that_are_gone_from_failures_and_tries_only_those_again(download, tmp_path):
    gone = {2: "Private video. Sign in if you've been granted access to this video"}
    throttled = {401: "Video unavailable. This content isn't available, try again later."}
    process, _ = download([1, 2, 401], gone | throttled, code=1)
    assert process.stdout == f"1 of 3 songs are in {FOLDER}\n1 gone: 2\n1 failed: 401\n"

    process, calls = download([1, 2, 401], gone, "--songs", "401-500", "--", "--sleep-interval", "5")
    assert [call[-1] for call in calls] == ["https://example.invalid/401"] and "--sleep-interval" in calls[0]
    assert songs_in(tmp_path) == {"train/1": "1", "test/401": "401"}
    [row] = (tmp_path / FOLDER / "not-downloaded.tsv").read_text().splitlines()
    assert row.split("\t") == ["2", "gone", "https://example.invalid/2", f"ERROR: [youtube] 2: {gone[2]}"]


def test_it_resumes_after_a_kill_and_never_keeps_half_a_song(download, tmp_path):
    download([1, 2, 3], {2: "kill"}, code=-9)
    assert songs_in(tmp_path) == {"train/1": "1"}
    assert len(download([1, 2, 3], {})[1]) == 2
    assert songs_in(tmp_path) == {"train/1": "1", "train/2": "resumed 2", "train/3": "3"}
    assert not list(tmp_path.rglob(".download"))


def test_it_stops_when_all_fails_and_the_next_run_starts_with_the_rest(download, tmp_path):
    fates = dict.fromkeys(range(1, 6), "Unable to download webpage")
    process, calls = download(range(1, 8), fates, code=1)
    assert len(calls) == 5 and "run it again later" in process.stderr
    download(range(1, 8), fates, code=1)
    assert set(songs_in(tmp_path)) == {"train/6", "train/7"}


def test_wrong_input_gets_one_line(download):
    assert "'../1' is not a song's number" in download(["../1"], {}, code=1)[0].stderr
    assert download([1], {}, "--yt-dlp", "absent", code=1)[0].stderr.startswith("absent: not found")
