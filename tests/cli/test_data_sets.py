"""Each shipped config, on a small stand-in in its set's published layout."""

import json
import os
from pathlib import Path

import h5py
import mido
import numpy as np
import pytest

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
NOTES = [(0.25, 0.75, 57.0), (0.75, 1.5, 69.0)]
SUNG = [(onset, offset, pitch + 0.43) for onset, offset, pitch in NOTES]


def hz(pitch):
    return 440 * 2 ** ((pitch - 69) / 12)


@pytest.fixture(scope="module")
def clip(encode, tmp_path_factory):
    """Two seconds of stereo."""
    return encode(tmp_path_factory.mktemp("clip") / "clip.wav", "-t", 2, "-ac", 2)


@pytest.fixture
def put(clip, tmp_path):
    """Writes a file of the set: the text, or else the clip. What a file holds decides how it is decoded."""

    def write(name, text=None):
        path = tmp_path / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(clip.read_bytes() if text is None else text.encode())
        return path

    return write


@pytest.fixture
def prepare(neume, tmp_path):
    """Returns the process, and each stored song's data sets by split and id."""

    def run(name, *settings, code=0):
        process = neume("prepare", CONFIGS / "sets" / f"{name}.yaml", *settings, cwd=tmp_path, code=code)
        [index] = tmp_path.glob("store/*/*/index.json")
        songs = {}
        for split, files in json.loads(index.read_text()).items():
            for song, file in files.items():
                with h5py.File(index.parent / file) as stored:
                    songs[split, song] = {key: stored[key][:] for key in stored}
        return process, songs

    return run


def check(songs, expected_ids, notes):
    assert set(songs) == set(expected_ids)
    for song in songs.values():
        np.testing.assert_allclose(song["notes"], notes, atol=1e-4)


def rows(notes, separator="\t"):
    return "".join(separator.join(map(str, note)) + "\n" for note in notes)


def put_mir_st500(put, train="train/", test="test/"):
    for folder in (f"{train}1", f"{train}400", f"{test}401"):
        put(f"MIR-ST500/{folder}/Vocal.wav")
        put(f"MIR-ST500/{folder}/Mixture.mp3")
    labels = {song: NOTES for song in ("1", "2", "400", "401")}
    put("MIR-ST500/MIR-ST500_20210206/MIR-ST500_corrected.json", json.dumps(labels))


@pytest.mark.parametrize(("folders", "settings"), [(("train/", "test/"), []), (("", ""), ["{id}/Mixture.mp3"])])
def test_mir_st500(put, prepare, folders, settings):
    put_mir_st500(put, *folders)
    process, songs = prepare("mir-st500", *(f"sets.mir-st500.audio='{audio}'" for audio in settings))
    check(songs, [("train", "1"), ("train", "400"), ("test", "401")], NOTES)
    assert "skipped 2, 3, 4," in process.stderr and " 499, 500: no audio" in process.stderr
    table = [line.split() for line in process.stdout.splitlines()]
    assert table[1] == ["mir-st500", "train", "2", "398", "400", "0.1", "minutes", "4", "score"]
    assert table[3] == ["mir-st500", "all", "3", "497", "500", "0.1", "minutes", "6", "score"]


def test_ismir2014(put, prepare):
    for song, separator in (("child1", " "), ("afemale10", "\n")):
        put(f"ISMIR2014/DATASET/{song}.wav")
        put(f"ISMIR2014/DATASET/{song}.GroundTruth.txt", rows(SUNG, separator))
    put("ISMIR2014/DATASET/amale1.GroundTruth.txt", rows(SUNG))
    put("ISMIR2014/DATASET/child2.wav")
    put("ISMIR2014/DATASET/child2.GroundTruth.txt", "")
    process, songs = prepare("ismir2014", code=1)
    assert "child2.GroundTruth.txt: holds no notes" in process.stderr
    check(songs, [("test", "child1"), ("test", "afemale10")], SUNG)
    assert "skipped amale1: no audio" in process.stderr


def test_tonas_gives_durations_and_pitches_that_include_its_tuning(put, prepare):
    text = "43.000000\r\n" + "".join(f"{on:f}, {off - on:f}, {pitch:f}, 0.018007\r\n" for on, off, pitch in SUNG)
    for song in ("Deblas/01-D_AMairena", "Martinetes1/02-M1_X"):
        put(f"TONAS/{song}.wav")
        put(f"TONAS/{song}.notes.Corrected", text)
        put(f"TONAS/{song}.f0.Corrected", "0.197 0.00000309 0.000 0.000\n")
    check(prepare("tonas")[1], [("test", "01-D_AMairena"), ("test", "02-M1_X")], SUNG)
    put("TONAS/Deblas/01-D_AMairena.notes.Corrected", text + "2, x, 60, 0.1\r\n")
    assert "01-D_AMairena.notes.Corrected: line 4: the duration" in prepare("tonas", code=1)[0].stderr


def test_vocadito_gives_hertz_and_durations_and_can_be_shifted(put, prepare):
    put("vocadito/Audio/vocadito_7.wav")
    put("vocadito/Annotations/Notes/vocadito_7_notesA1.csv", rows([(a, hz(p), b - a) for a, b, p in SUNG], ","))
    put("vocadito/Annotations/Notes/vocadito_7_notesA2.csv", "0.1,100,0.1\n")
    check(prepare("vocadito")[1], [("test", "7")], SUNG)
    check(prepare("vocadito", "sets.vocadito.shift_s=0.03")[1], [("test", "7")], np.add(SUNG, [0.03, 0.03, 0]))


def test_ssvd_does_not_train_on_the_clip_that_is_in_both_folders(put, prepare):
    for song in ("train&valid/1011", "train&valid/1150", "test/1150"):
        put(f"SSVD-v2.0/{song}.flac")
        put(f"SSVD-v2.0/{song}.txt", rows(SUNG))
    put("SSVD-v2.0/images/train/1011_01.png", "")
    check(prepare("ssvd")[1], [("train", "1011"), ("test", "1150")], SUNG)


def write_arrangement(path, melody_name):
    file = mido.MidiFile(ticks_per_beat=480)  # At 120 beats a minute, 960 ticks a second.
    for name, notes in (("Sub Melo", [(0, 1, 40)]), (melody_name, NOTES), ("BASS", [(0, 2, 36)])):
        track, now = file.add_track(name), 0
        for onset, offset, pitch in notes:
            track.append(mido.Message("note_on", note=int(pitch), time=round(960 * (onset - now))))
            track.append(mido.Message("note_off", note=int(pitch), time=round(960 * (offset - onset))))
            now = offset
    file.save(path)


@pytest.mark.parametrize(("audio", "midi"), [("RM-P{}.wav", "RM-P{}.SMF_SYNC.MID"), ("RWC_P{}.wav", "RWC_P{}.mid")])
def test_rwc_takes_the_melody_track_and_leaves_out_six_songs(put, prepare, audio, midi):
    tracks = {"001": "MELODY ", "003": "MELODY", "034": "MELODY 1", "063": "VOCAL", "073": "Melo", "100": "Lead"}
    for song, track in tracks.items():
        put("RWC-Popular/audio/" + audio.format(song))
        write_arrangement(put("RWC-Popular/annotations/" + midi.format(song), ""), track)
    process, songs = prepare("rwc", code=1)
    check(songs, [("test", song) for song in ("001", "034", "063", "073")], NOTES)
    assert "skipped 002, 004, 006, 007, 009, 011," in process.stderr
    assert "skipped 100:" in process.stderr and "sets.rwc.track" in process.stderr and "'Lead'" in process.stderr


def test_dali_in_both_of_its_forms(put, prepare):
    spoiled = [(1.6, 1.6, 60), (-2, -1, 60)]
    notes = [{"text": "la", "time": [a, b], "freq": [hz(p)] * 2, "index": 0} for a, b, p in NOTES + spoiled]
    nested = notes
    for _ in ("word", "line", "paragraph"):
        nested = [{"text": nested, "time": [0.25, 1.5], "freq": [220, 440]}]
    forms = {"4b19": {"notes": notes, "words": notes[:1]}, "ffa0": {"hierarchical": nested}, "0bad": {}}
    for song, levels in forms.items():
        put(f"DALI/audio/{song}.mp3")
        put(f"DALI/annotations/{song}.json", json.dumps({"info": {"id": song}, "annotations": {"annot": levels}}))
    process, songs = prepare("dali", code=1)
    check(songs, [("test", "4b19"), ("test", "ffa0")], NOTES)
    assert "0bad.json: is not DALI's JSON" in process.stderr


def test_mir1k_takes_the_right_channel_and_frame_pitch(put, prepare, encode):
    for song in ("Ani_1_01", "annar_1_01"):
        path = put(f"MIR-1K/Wavfile/{song}.wav")
        os.remove(path)
        encode(path, "-t", 2, "-ar", 16000, "-af", "pan=stereo|c0=c0|c1=0*c0")
        put(f"MIR-1K/PitchLabel/{song}.pv", "0\r\n" * 50 + "57.25\r\n" * 49)
    songs = prepare("mir1k")[1]
    assert set(songs) == {("train", "Ani_1_01"), ("test", "annar_1_01")}
    song = songs["train", "Ani_1_01"]
    assert not song["cqt"].any()
    assert (song["pitch"][43], song["pitch"][44]) == (0, 57.25)  # At 998 and 1,022 ms.


def test_any_folder_with_ids_that_stay_text(put, prepare, tmp_path):
    names = {"=1+1": ".mp3", "a,b": ".FLAC", "a/b": ".wav", '<x>&"': ".m4a", "歌 #1.v2": ".ogg", "{id}*": ".wav"}
    for song, extension in names.items():
        put(f"songs/{song}{extension}")
        put(f"songs/{song}.csv", "Onset;Offset;Pitch\n" + rows(NOTES, ";"))
    check(prepare("folder")[1], [("train", song) for song in names], NOTES)
    for song in names:
        with h5py.File(tmp_path / "store" / "magnitude" / "songs" / f"{song}.h5") as stored:
            assert stored.attrs["id"] == song

    put("songs/all.json", json.dumps({song: SUNG for song in names}))
    listed = prepare("folder", "sets.songs.audio='{id}.*'", "sets.songs.notes=all.json")[1]
    check(listed, [("train", song) for song in names], SUNG)


def test_the_papers_three_commands_need_only_mir_st500(neume, put, tmp_path):
    put_mir_st500(put)
    config = CONFIGS / "mir-st500.yaml"
    prepared = neume("prepare", config, cwd=tmp_path).stdout
    assert all(f"{name}: not found" in prepared for name in ("ismir2014", "tonas", "rwc", "dali"))
    neume("train", config, "train.steps=2", "train.batch=4", cwd=tmp_path)
    assert "401" in neume("benchmark", "runs/mir-st500/last.safetensors", config, "--json", cwd=tmp_path).stdout
