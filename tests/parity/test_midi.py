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


def timed(path):
    """Each message with its tick and its time in seconds."""
    file = mido.MidiFile(path)
    ticks, seconds = np.cumsum([m.time for m in file.tracks[0]]), np.cumsum([m.time for m in file])
    return list(zip(file.tracks[0], ticks.tolist(), seconds.tolist(), strict=True))


@pytest.mark.parametrize("tempo", [75, 120])
@pytest.mark.parametrize("options", [[], ["--downbeat", 0.731], ["--rubato"]])
def test_the_tempo_is_written_in_and_moves_no_note(neume, tmp_path, tempo, options):
    onsets = np.cumsum(np.random.default_rng(0).uniform(0.2, 3, 200))
    notes = [[onset, onset + 0.15, 60] for onset in onsets]
    (tmp_path / "a.json").write_text(json.dumps(notes))
    neume("convert", tmp_path / "a.json", "-o", tmp_path / "a.mid", "--tempo", tempo, *options)
    np.testing.assert_allclose(mido_notes(tmp_path / "a.mid"), notes, rtol=0, atol=0.001)
    tempos = [m.tempo for m, _, _ in timed(tmp_path / "a.mid") if m.type == "set_tempo"]
    if options != ["--rubato"]:
        assert tempos[0] == tempos[-1] == mido.bpm2tempo(tempo)


def test_quantised_notes_lie_on_the_files_own_bars(neume, tmp_path):
    onsets = 0.87 + 60 / 70 * np.arange(0, 600, 3)
    (tmp_path / "a.json").write_text(json.dumps([[t + 0.02 * (-1) ** i, t + 1, 60] for i, t in enumerate(onsets)]))
    options = ["--tempo", 70, "--downbeat", 0.87, "--quantize", "1/8", "--time-signature", "3/4", "--key", "F#m"]
    neume("convert", tmp_path / "a.json", "-o", tmp_path / "a.mid", *options)
    messages = timed(tmp_path / "a.mid")
    assert [(m.numerator, m.denominator, tick) for m, tick, _ in messages if m.type == "time_signature"] == [
        (1, 4, 0),
        (3, 4, 960),
    ]
    assert [m.key for m, _, _ in messages if m.type == "key_signature"] == ["F#m"]
    assert [tick for m, tick, _ in messages if m.type == "note_on"] == list(range(960, 600 * 960, 3 * 960))
    np.testing.assert_allclose(np.array(mido_notes(tmp_path / "a.mid"))[:, 0], onsets, rtol=0, atol=0.001)


def test_velocities_and_lyrics_pass_through(neume, tmp_path):
    file = mido.MidiFile(charset="utf8")
    file.add_track()
    for velocity, lyric in [(1, "歌"), (64, "🎤"), (127, "la")]:
        file.tracks[0] += [
            MetaMessage("lyrics", text=lyric),
            Message("note_on", velocity=velocity),
            Message("note_off", time=100),
        ]
    file.save(tmp_path / "a.mid")
    neume("convert", tmp_path / "a.mid", "-o", tmp_path / "b.mid")
    messages = list(mido.MidiFile(tmp_path / "b.mid", charset="utf8"))
    assert [m.velocity for m in messages if m.type == "note_on"] == [1, 64, 127]
    assert [m.text for m in messages if m.type == "lyrics"] == ["歌", "🎤", "la"]
