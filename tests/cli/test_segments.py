"""Segments, resuming, and what MIDI takes from the audio."""

import csv
import json
import shutil

import mido
import numpy as np
import pytest
import soundfile

ROW = {"ph_seq": "SP l a a AP", "ph_dur": "0.4 0.112345 0.987655 1 0.5", "ph_num": "2 1 1 1", "by": "=歌, 🎤"}


@pytest.fixture
def voicebank(tune, tmp_path):
    """The tune's first three seconds are E E F G G. Clip b is silent."""
    samples, rate = soundfile.read(tune, frames=3 * 44100)
    (tmp_path / "wavs").mkdir()
    for name, gain in [("a", 1), ("b", 0), ("c.1", 1)]:
        soundfile.write(tmp_path / "wavs" / f"{name}.wav", gain * samples, rate)
    with open(tmp_path / "transcriptions.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, ["name", *ROW])
        writer.writeheader()
        writer.writerows({"name": name, **ROW} for name in ["c.1", "b", "a"])
    return tmp_path


def fill(neume, voicebank, *options, audio="wavs", code=0):
    arguments = [audio, "--segments", "transcriptions.csv", "-o", "filled.csv", *options]
    process = neume("transcribe", *arguments, cwd=voicebank, code=code)
    rows = list(csv.DictReader((voicebank / "filled.csv").read_text().splitlines()))
    assert [row["name"] for row in rows] == ["c.1", "b", "a"]
    assert all(row.items() >= ROW.items() for row in rows)
    return rows, process.stderr


def test_a_voicebank_gets_its_notes_and_a_silent_clip_rests(neume, voicebank):
    (first, silent, last), messages = fill(neume, voicebank)
    assert first["note_seq"] == last["note_seq"] == "rest E4 F4 G4 rest"
    assert np.cumsum(np.array(first["note_dur"].split(), float))[[0, 1, 3, 4]] == pytest.approx([0.512345, 1.5, 2.5, 3])
    assert (silent["note_seq"], silent["note_dur"]) == ("rest rest rest rest", "0.512345 0.987655 1 0.5")
    assert "b.wav: no pitch in 2 of 2" in messages
    assert {row["note_dur"] for row in fill(neume, voicebank, "--no-slurs")[0]} == {silent["note_dur"]}


def test_a_voicebank_is_resumed(neume, voicebank):
    rows, _ = fill(neume, voicebank, "--transpose", 12, audio="wavs/a.wav")
    assert [bool(row["note_seq"]) for row in rows] == [False, False, True]
    (voicebank / "wavs/a.wav").write_text("Reading this would fail.")
    rows, _ = fill(neume, voicebank, "--skip-existing", "--transpose", 12)
    assert rows[0]["note_seq"] == rows[2]["note_seq"] == "rest E5 F5 G5 rest"
    assert fill(neume, voicebank, "--skip-existing")[0] == rows


def test_a_clip_with_no_row_fails_alone_and_the_segments_are_never_replaced(neume, voicebank):
    shutil.copy(voicebank / "wavs/a.wav", voicebank / "wavs/d.wav")
    assert "no segments for 'd'" in fill(neume, voicebank, code=1)[1]
    arguments = ["wavs/a.wav", "--segments", "filled.csv", "-o", "filled.csv", "--skip-existing", "--force"]
    assert "it is an input" in neume("transcribe", *arguments, cwd=voicebank, code=2).stderr


@pytest.mark.parametrize("output", ["notes/", "notes.json"])
def test_a_batch_is_resumed(neume, voicebank, output):
    neume("transcribe", "wavs/a.wav", "-o", output, cwd=voicebank)
    (voicebank / "wavs/a.wav").write_text("Reading this would fail.")
    assert not neume("transcribe", "wavs", "-o", output, "--skip-existing", cwd=voicebank).stderr
    if output == "notes/":
        assert {path.name for path in (voicebank / output).iterdir()} == {"a.mid", "b.mid", "c.1.mid"}
    else:
        songs = json.loads((voicebank / output).read_text())
        assert songs["a"] == songs["c.1"] != songs["b"]


def test_a_chart_and_a_folder_of_labels(neume, voicebank):
    chart = "#TITLE:歌\n#BPM:150\n#GAP:500\n: 0 5 {} one\n* 10 5 {}  🎤\nE\n"
    (voicebank / "a.txt").write_text(chart.format(0, 0))
    neume("transcribe", "wavs/a.wav", "--segments", "a.txt", "-o", "new.txt", cwd=voicebank)
    assert (voicebank / "new.txt").read_text() == chart.format(4, 5)
    (voicebank / "c.1.txt").write_text("2.01\t2.49\tla\n")
    process = neume("transcribe", "wavs", "--segments", ".", "-o", "-", "--format", "json", cwd=voicebank, code=1)
    assert json.loads(process.stdout) == {"a": [[0.5, 1, 64], [1.5, 2, 65]], "c.1": [[2.01, 2.49, 67]]}


def test_velocity_follows_loudness_and_bends_follow_the_voice(neume, tune, tmp_path):
    samples, rate = soundfile.read(tune)
    fade = 10 ** (np.linspace(0, -18, len(samples)) / 20)
    soundfile.write(tmp_path / "sharp.wav", samples * fade, round(rate * 2 ** (0.25 / 12)))
    neume("transcribe", tmp_path / "sharp.wav", "--bends", "--bend-range", 4)
    messages = [m for m in mido.MidiFile(tmp_path / "sharp.mid") if not m.is_meta]
    assert [(m.control, m.value) for m in messages[:4]] == [(101, 0), (100, 0), (6, 4), (38, 0)]
    velocities = [m.velocity for m in messages if m.type == "note_on"]
    assert max(velocities) == 113
    assert np.polyfit(range(len(velocities)), 40 * np.log10(velocities), 1)[0] == pytest.approx(-1, abs=0.2)
    after_notes = [m for before, m in zip(messages, messages[1:], strict=False) if before.type == "note_off"]
    assert [(m.type, m.pitch, m.time) for m in after_notes] == [("pitchwheel", 0, 0)] * len(velocities)
    assert np.median([m.pitch for m in messages if m.type == "pitchwheel"]) / 8192 * 4 == pytest.approx(0.25, abs=0.1)


@pytest.mark.parametrize(
    "options",
    ["--tempo fast", "--tempo 0", "--quantize 1/5", "--key H", "--key G#", "--time-signature 4/5", "--min-pitch low",
     "--quantize 1/2 --time-signature 3/4", "--bends --format csv", "--no-slurs", "--rubato"],
)  # fmt: skip
def test_wrong_options_are_refused_before_any_work(neume, tune, tmp_path, options):
    assert neume("transcribe", tune, "-o", tmp_path, *options.split(), code=2).stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())
