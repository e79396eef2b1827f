import json
import shutil

import numpy as np
import pytest
import soundfile


def rows(path):
    return [[float(field) for field in line.split("\t")] for line in path.read_text().splitlines()]


def write(path, notes):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(map(str, note)) + "\n" for note in notes))
    return path


def test_right_labels_are_left_alone(neume, tune, tune_labels, tmp_path):
    report = json.loads(neume("labels", "audit", tune, tune_labels, "-o", tmp_path, "--json").stdout)
    assert report["songs"]["tune"]["method"] == "voice"
    assert rows(tmp_path / "corrected.tsv") == rows(tune_labels)
    assert [rows(tmp_path / f"{name}.tsv") for name in ("deviated", "unplayed", "octave")] == [[], [], []]


def test_each_fault_is_listed_in_the_papers_columns_and_corrected(neume, tune, tune_labels, faulty_labels, tmp_path):
    table = neume("labels", "audit", tune, faulty_labels, "-o", tmp_path).stdout.splitlines()
    assert table[0].split()[:6] == ["piece", "notes", "deviated", "unplayed", "slow", "octave"]
    right, faulty = rows(tune_labels), rows(faulty_labels)
    [deviated] = rows(tmp_path / "deviated.tsv")
    assert deviated[:3] == faulty[3] and deviated[3:] == pytest.approx(right[3][:2], abs=0.03)
    assert rows(tmp_path / "unplayed.tsv") == [faulty[-1]]
    assert rows(tmp_path / "octave.tsv") == [[*faulty[7], right[7][2]]]
    assert rows(tmp_path / "corrected.tsv") == [*right[:3], [*deviated[3:], right[3][2]], *right[4:]]


def test_a_repeated_label_goes_a_mispitched_one_stays_and_a_late_boundary_is_found(neume, tune, tune_labels, tmp_path):
    notes = rows(tune_labels)
    notes[5][2] += 3
    notes[8][1] = notes[9][0] = notes[9][0] + 0.11
    repeat = [notes[2][0] + 0.001, *notes[2][1:]]
    neume("labels", "audit", tune, write(tmp_path / "labels.tsv", [*notes, repeat]), "-o", tmp_path)
    assert rows(tmp_path / "unplayed.tsv") == [repeat]
    [deviated] = rows(tmp_path / "deviated.tsv")
    assert deviated[3] == pytest.approx(rows(tune_labels)[9][0], abs=0.03)


def test_a_shift_and_an_octave_are_corrected_unless_declined(neume, tune, tune_labels, tmp_path):
    labels = write(tmp_path / "labels.tsv", np.round(np.array(rows(tune_labels)) + [0.7, 0.7, 12], 6))
    assert " s late" in neume("labels", "audit", tune, labels, "-o", tmp_path / "a").stdout
    assert np.allclose(rows(tmp_path / "a" / "corrected.tsv"), rows(tune_labels), atol=0.02)
    neume("labels", "audit", tune, labels, "-o", tmp_path / "b", "--no-shift", "--no-octaves")
    assert rows(tmp_path / "b" / "corrected.tsv") == rows(labels)


def test_a_folder_pairs_with_a_file_of_many_songs_and_goes_on_past_a_failure(neume, tune, tune_labels, tmp_path):
    for song in "123":
        (tmp_path / "set" / song).mkdir(parents=True)
        shutil.copy(tune, tmp_path / "set" / song / "Mixture.wav")
    songs = {song: rows(tune_labels) for song in "129"}
    (tmp_path / "labels.json").write_text(json.dumps(songs))
    done = neume(
        "labels", "audit", "set", "labels.json", "--estimate", "labels.json", "-o", "out", cwd=tmp_path, code=1
    )
    assert "holds no song '3'" in done.stderr
    assert done.stdout.splitlines()[-1].split() == ["corrected", "100.00", "100.00", "100.00", "labels.json"]
    assert json.loads((tmp_path / "out" / "corrected.json").read_text()) == {"1": songs["1"], "2": songs["2"]}
    assert rows(tmp_path / "out" / "2" / "Mixture" / "corrected.tsv") == songs["2"]
    neume("labels", "audit", "set/1/Mixture.wav", "labels.json", cwd=tmp_path)
    assert "--song" in neume("labels", "audit", tune, "labels.json", cwd=tmp_path, code=1).stderr
    neume("labels", "audit", tune, "labels.json", "--song", "9", "--estimate", tune_labels, cwd=tmp_path)


def test_neither_an_input_nor_an_earlier_result_is_replaced(neume, tune, faulty_labels, tmp_path):
    labels = shutil.copy(faulty_labels, tmp_path / "corrected.tsv")
    assert "is an input" in neume("labels", "audit", tune, labels, "-o", tmp_path, "--force", code=2).stderr
    assert "--force" in neume("labels", "audit", tune, faulty_labels, "-o", tmp_path, code=1).stderr
    assert "is an input" in neume("labels", "review", tune, labels, "-o", tune, code=2).stderr
    assert labels.read_text() == faulty_labels.read_text()


@pytest.mark.parametrize("method", ["auto", "voice", "slope", "paper"])
@pytest.mark.parametrize("samples", [0, 7, 44100])
def test_every_note_of_silence_is_unplayed(neume, tmp_path, method, samples):
    soundfile.write(tmp_path / "silence.wav", np.zeros(samples), 44100)
    labels = write(tmp_path / "labels.tsv", [[0, 0.3, 60], [0.5, 0.9, 127], [1000, 1001, 62]])
    neume("labels", "audit", tmp_path / "silence.wav", labels, "-o", tmp_path, "--method", method)
    assert rows(tmp_path / "unplayed.tsv") == rows(labels)


def test_the_mix_has_the_notes_on_the_left_and_the_song_on_the_right(neume, tune, tmp_path):
    labels = write(tmp_path / "labels.tsv", [[1, 2, 69]])
    neume("labels", "review", tune, labels, "-o", tmp_path / "mix.wav")
    mix, rate = soundfile.read(tmp_path / "mix.wav")
    song = soundfile.read(tune)[0]
    assert np.allclose(mix[:, 1], 0.9 * song / abs(song).max(), atol=1e-5)
    assert not mix[:rate, 0].any() and not mix[2 * rate :, 0].any()
    assert abs(np.fft.rfft(mix[rate : 2 * rate, 0])).argmax() == 440
    for name in ("flac", "mp3"):
        neume("labels", "review", tune, labels, "-o", tmp_path, "--format", name)
        info = soundfile.info(tmp_path / f"tune.review.{name}")
        assert (info.format.lower(), info.channels, info.frames) == (name, 2, len(song))
