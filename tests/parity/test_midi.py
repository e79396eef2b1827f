"""MIDI files against mido: it reads what we write, and we read what it writes."""

import json
from collections import defaultdict

import mido
import numpy as np
import pytest
from mido import Message, MetaMessage


def mido_notes(path):
    """Fails on a stuck note. Each note-off ends the oldest note of its channel and key."""
    now, sounding, notes = 0.0, defaultdict(list), []
    for message in mido.MidiFile(path):
        now += message.time
        if message.type in ("note_on", "note_off"):
            onsets = sounding[message.channel, message.note]
            if message.type == "note_on" and message.velocity > 0:
                onsets.append(now)
            else:
                notes.append([onsets.pop(0), now, message.note])
    assert not any(sounding.values())
    return in_order(notes)


def in_order(notes):
    return sorted(notes, key=lambda note: (note[2], round(note[0], 4), note[1]))


@pytest.fixture
def our_notes(neume):
    def read(path, *options):
        (notes,) = json.loads(neume("convert", path, "-o", "-", "--format", "json", *options).stdout).values()
        return in_order(notes)

    return read


def test_mido_reads_touching_nested_and_tiny_notes(neume, tmp_path):
    notes = [[0, 1, 60], [1, 2, 60], [1.25, 1.5, 60], [3, 3.00001, 62], [3.00001, 4, 62], [5000, 5001, 127]]
    (tmp_path / "a.json").write_text(json.dumps({"歌": notes}))
    neume("convert", tmp_path / "a.json", "-o", tmp_path / "a.mid")
    np.testing.assert_allclose(mido_notes(tmp_path / "a.mid"), notes, rtol=0, atol=1 / 1920)


def test_mido_reads_a_song_with_no_notes(neume, tmp_path):
    (tmp_path / "a.tsv").touch()
    neume("convert", tmp_path / "a.tsv", "-o", tmp_path / "a.mid")
    assert mido_notes(tmp_path / "a.mid") == []


def save(path, kind, division=100):
    """A beat of 100 ticks lasts 0.5 s, and 1 s from tick 200."""
    tracks = [
        [MetaMessage("set_tempo", tempo=1_000_000, time=200)],
        [
            MetaMessage("track_name", name="Voice"),
            Message("sysex", data=[1, 2]),
            Message("program_change", program=52),
            Message("note_on", note=60, time=100),
            Message("note_on", note=60, time=200),  # The next note starts before the first one's note-off.
            Message("note_on", note=60, velocity=0),
            Message("pitchwheel", pitch=100),
            Message("note_off", note=60, time=100),
        ],
        [
            Message("note_on", channel=9, note=36),
            Message("note_on", channel=1, note=72),
            MetaMessage("end_of_track", time=400),
        ],
    ]
    file = mido.MidiFile(type=kind, ticks_per_beat=division)
    file.tracks.extend([mido.merge_tracks(tracks)] if kind == 0 else map(mido.MidiTrack, tracks))
    file.save(path)
    return path


@pytest.mark.parametrize("kind", [0, 1])
def test_tempo_changes_drums_and_unended_notes(our_notes, tmp_path, kind):
    assert our_notes(save(tmp_path / "a.mid", kind)) == [[0.5, 2, 60], [2, 3, 60], [0, 3, 72]]


def test_timecode_ignores_tempo(our_notes, tmp_path):
    path = save(tmp_path / "a.mid", 1, division=-25 * 256 + 40)
    assert our_notes(path) == [[0.1, 0.3, 60], [0.3, 0.4, 60], [0, 0.4, 72]]


def test_a_track_is_chosen_by_name_or_number(neume, our_notes, tmp_path):
    path = save(tmp_path / "a.mid", 1)
    assert our_notes(path, "--track", "voice") == [[0.5, 2, 60], [2, 3, 60]]
    assert our_notes(path, "--track", 3) == [[0, 3, 72]]
    assert "2 'Voice'" in neume("convert", path, "-o", tmp_path / "a.tsv", "--track", "Alto", code=1).stderr


def test_real_arrangements(our_notes, data_dir):
    paths = sorted(data_dir.glob("pop909/*.mid"))[::10]
    assert paths
    for path in paths:
        np.testing.assert_allclose(our_notes(path), mido_notes(path), rtol=0, atol=1e-6, err_msg=path)
