import contextlib
import fcntl
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

NOTES = "0.5\t1\t60\n1\t2\t62.5\n"
CONFIG = "sets: {songs: {folder: songs, splits: {valid: b, test: c}}}\n"


@pytest.fixture
def project(tune, tmp_path):
    (tmp_path / "songs").mkdir()
    for name in "abc":
        shutil.copy(tune, tmp_path / "songs" / f"{name}.wav")
        (tmp_path / "songs" / f"{name}.tsv").write_text(NOTES)
    (tmp_path / "c.yaml").write_text(CONFIG)
    return tmp_path


@pytest.fixture
def prepare(neume, project):
    return lambda *settings, **options: neume("prepare", "c.yaml", *settings, cwd=project, **options)


def stored(project, song):
    return project / "store" / "magnitude" / "songs" / f"{song}.h5"


def contents(store):
    """All that a store holds, by path."""
    found = {}
    for path in filter(Path.is_file, store.rglob("*")):
        if path.suffix == ".h5":
            with h5py.File(path) as file:
                found[path.relative_to(store)] = dict(file.attrs), {key: file[key][:].tobytes() for key in file}
        else:
            found[path.relative_to(store)] = path.read_bytes()
    return found


@pytest.mark.parametrize(("kind", "settings"), [("magnitude", []), ("complex", ["augment.noise_db=-40"])])
def test_the_store_holds_the_features_of_the_audio_scaled_to_its_peak(neume, prepare, project, kind, settings):
    prepare(*settings)
    neume("features", project / "songs" / "a.wav", "-o", project / "a.npy")
    expected = np.load(project / "a.npy") / 0.5  # The tune's peak.
    with h5py.File(project / "store" / kind / "songs" / "a.h5") as file:
        magnitudes = np.linalg.norm(file["cqt"][:].astype(np.float32), axis=2)
    assert np.linalg.norm(magnitudes - expected) < 1e-3 * np.linalg.norm(expected)


def test_only_what_changed_is_done_again(prepare, project):
    assert prepare().stdout.endswith("Songs in store: 3 new\n")
    before = {song: stored(project, song).stat().st_ino for song in "abc"}
    assert prepare().stdout.endswith(": 3 up to date\n")

    (project / "songs" / "b.tsv").write_text("0.5\t1\t61\n")
    audio = project / "songs" / "c.wav"
    times, samples = audio.stat(), audio.read_bytes()
    audio.write_bytes(samples[:200_000] + bytes(len(samples) - 200_000))
    os.utime(audio, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert prepare().stdout.endswith(": 1 up to date, 1 with changed audio, 1 with changed labels\n")
    assert stored(project, "a").stat().st_ino == before["a"]
    prepare("store=fresh")
    assert contents(project / "store") == contents(project / "fresh")

    os.utime(audio)
    assert prepare().stdout.endswith(": 2 up to date, 1 with changed audio\n")
    assert prepare("sets.songs.channel=0").stdout.endswith(": 3 with changed audio\n")


def test_a_damaged_or_mismatched_file_is_computed_again_and_a_newer_one_is_left_alone(prepare, project):
    prepare()
    sound = contents(project / "store")
    os.truncate(stored(project, "a"), 50_000)
    with h5py.File(stored(project, "b"), "r+") as file:
        file.attrs["front_end"] = file.attrs["front_end"].replace("hop 1024", "hop 512")
    stored(project, "c").write_bytes(b"")
    process = prepare()
    assert "a.h5: it is truncated or damaged" in process.stderr
    assert process.stdout.endswith(": 1 of another front end or format, 2 damaged\n")
    assert contents(project / "store") == sound

    with h5py.File(stored(project, "a"), "r+") as file:
        file.attrs["format_version"] = 99
    newer = stored(project, "a").read_bytes()
    assert "a.h5: store format 99 is newer" in prepare(code=1).stderr
    assert stored(project, "a").read_bytes() == newer


def test_each_broken_song_is_named_and_the_rest_are_stored(prepare, project, tune, encode):
    songs = project / "songs"
    for name in ("cut", "text", "silent", "gone", "link"):
        (songs / f"{name}.tsv").write_text(NOTES)
    (songs / "cut.wav").write_bytes(tune.read_bytes()[:400_000])
    (songs / "text.mp3").write_text("<html>")
    (songs / "link.wav").symlink_to("nowhere")
    encode(songs / "silent.wav", "-af", "volume=0")
    for name, labels in (("bare", None), ("backwards", "2\t1\t60\n"), ("millis", "500\t1000\t60\n")):
        shutil.copy(tune, songs / f"{name}.wav")
        if labels:
            (songs / f"{name}.tsv").write_text(labels)
    process = prepare(code=1)
    reasons = dict(re.findall(r"^songs: skipped (\w+): (.*)$", process.stderr, re.MULTILINE))
    expected = {
        "gone": "no audio",
        "cut": "the audio ends at",
        "text": "text.mp3: ",
        "link": "cannot read",
        "silent": "silent, but has notes",
        "bare": "there is no songs/bare.*",
        "backwards": "line 1: the offset",
        "millis": "before its first note",
    }
    assert reasons.keys() == expected.keys()
    assert all(expected[song] in reasons[song] for song in expected), reasons
    assert process.stdout.endswith(": 3 new, 7 skipped for a fault\n")
    assert sorted(path.stem for path in project.rglob("*.h5")) == ["a", "b", "c"]


def test_a_broken_mix_is_skipped_before_separation(prepare, project):
    (project / "songs" / "b.wav").write_text("<html>")
    process = prepare('sets.songs.separate.command=[cp, "{input}", "{folder}/voice.wav"]', code=1)
    assert "skipped b: songs/b.wav: " in process.stderr
    assert "2 songs separated by cp" in process.stdout


def test_a_store_that_cannot_be_written_stops_the_command_and_keeps_no_piece(prepare, project):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    [line] = prepare(code=1, preexec_fn=limit_file_size).stderr.splitlines()
    assert "a.h5: cannot write" in line
    assert [path.name for path in contents(project / "store")] == [".neume-store"]


def test_unfinished_files_are_removed_only_once_their_writer_has_gone(build_dir, project):
    folder = stored(project, "a").parent
    folder.mkdir(parents=True)
    unfinished = folder / ".neume-0123abcd.part"
    unfinished.touch()
    command = [build_dir / "bin" / "neume", "prepare", "c.yaml"]
    with (folder / ".neume-store").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with subprocess.Popen(command, cwd=project, stderr=subprocess.PIPE, text=True) as process:
            line, kept = process.stderr.readline(), unfinished.exists()
            fcntl.flock(lock, fcntl.LOCK_UN)
    assert "waiting for another process" in line and kept
    assert process.returncode == 0 and not unfinished.exists()


def test_twenty_kills_leave_the_same_store(build_dir, prepare, project):
    for song in range(160):
        for kind in ("wav", "tsv"):
            os.link(project / "songs" / f"a.{kind}", project / "songs" / f"{song}.{kind}")
    folder = stored(project, "a").parent
    rng = random.Random(1)

    def names():
        with contextlib.suppress(FileNotFoundError):
            return set(os.listdir(folder))
        return set()

    for _ in range(20):
        # Each moment is counted from a file that appears, so that it falls in the work on any machine.
        before, wanted = names(), rng.randint(1, 3)
        command = [build_dir / "bin" / "neume", "prepare", "c.yaml", "threads=2"]
        with subprocess.Popen(command, cwd=project, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and len(names() - before) < wanted:
                time.sleep(0.0005)
            time.sleep(rng.choice([0, rng.uniform(0, 0.003)]))
            process.kill()
        assert process.returncode == -signal.SIGKILL
        assert len(list(folder.glob("*.part"))) <= 2
        # Keeps work for the next run, however far this one got.
        for path in sorted(folder.glob("*.h5"))[60:]:
            path.unlink()

    assert "damaged" not in prepare().stdout
    prepare("store=unbroken")
    assert contents(project / "store") == contents(project / "unbroken")


def test_the_manuals_example_reads_the_store(prepare, project, monkeypatch):
    prepare()
    manual = (Path(__file__).resolve().parents[2] / "docs" / "data.md").read_text()
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(project)
    names = {}
    exec(example.replace("mir-st500", "songs"), names)
    assert names["song"] == "a"
    assert names["windows"].shape == (len(names["onset"]), 168, 11)
    np.testing.assert_array_equal(names["windows"][20, :, 5], names["cqt"][20])
    assert np.flatnonzero(names["onset"]).tolist() == [22, 43]
    assert names["pitch"][[21, 22, 43, 85, 86]].tolist() == [0, 60, 62.5, 62.5, 0]
