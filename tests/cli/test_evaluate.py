import json

import pytest

TUNE = "0.5\t1\t60\n1\t2\t62\n"
METRICS = ("COn", "COn@100ms", "COnP", "COnPOff")


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return write


def f1s(scores):
    return [scores[metric]["f1"] for metric in METRICS]


def onset_f1s(process):
    return {song: scores["COn"]["f1"] for song, scores in json.loads(process.stdout)["songs"].items()}


def test_two_files_are_a_pair_whatever_their_ids(neume, write):
    reference, estimate = write("a.tsv", TUNE), write("b.json", '{"x": [[0.5, 1, 61], [1.08, 2, 62]]}')
    process = neume("evaluate", reference, estimate, "--json")
    assert f1s(json.loads(process.stdout)) == [0.5, 1, 0, 0]
    assert process.stderr == ""
    wide = neume("evaluate", reference, estimate, "--json", "--onset-tolerance", 0.08)
    assert f1s(json.loads(wide.stdout)) == [1, 1, 0.5, 0.5]


def test_the_table_has_a_row_a_song_and_their_mean(neume, write, tmp_path):
    write("ref/a.tsv", TUNE)
    write("ref/deep/b.tsv", TUNE)
    write("ref/.hidden.tsv", "junk")
    write("est/a.csv", "onset,offset,pitch\n0.5,1,60\n")
    write("est/deep/b.json", '{"b": [[0.5, 1, 60], [1, 2, 62]]}')
    rows = [line.split() for line in neume("evaluate", tmp_path / "ref", tmp_path / "est").stdout.splitlines()]
    assert rows[-6] == ["100.00", "50.00", "66.67"] * 5 + ["2", "1", "a"]
    assert rows[-5] == ["100.00"] * 15 + ["2", "2", "deep/b"]
    assert rows[-3] == ["100.00", "75.00", "83.33"] * 5 + ["4", "3", "mean", "of", "2", "songs"]
    assert " ".join(rows[-1]) == "notes in error: 0 split, 0 merged, 0 spurious, 1 missed, 0 octave"


def test_a_song_with_no_estimate_scores_zero(neume, write, tmp_path):
    labels = write("labels.json", json.dumps({song: [[0.5, 1, 60], [1, 2, 62]] for song in ("1", '=1+1,"<x>&')}))
    write("out/1/Mixture.tsv", TUNE)
    process = neume("evaluate", labels, tmp_path / "out", "--json")
    assert onset_f1s(process) == {"1": 1, '=1+1,"<x>&': 0}
    assert json.loads(process.stdout)["COn"] == {"precision": 0.5, "recall": 0.5, "f1": 0.5}
    assert "has no estimate" in process.stderr
    skipping = neume("evaluate", labels, tmp_path / "out", "--json", "--skip-missing")
    assert onset_f1s(skipping) == {"1": 1}
    assert json.loads(skipping.stdout)["conditions"] == {"songs skipped for having no estimate": "1"}


@pytest.mark.parametrize(("reference", "estimate"), [("", TUNE), (TUNE, ""), ("", "")])
def test_an_empty_file_scores_zero_with_a_warning(neume, write, reference, estimate):
    process = neume("evaluate", write("a.tsv", reference), write("b.tsv", estimate), "--json")
    assert f1s(json.loads(process.stdout)) == [0, 0, 0, 0]
    assert "warning" in process.stderr


def test_a_broken_file_in_a_folder_does_not_stop_the_rest(neume, write, tmp_path):
    for name in ("ref/a.tsv", "ref/b.tsv", "est/b.tsv"):
        write(name, TUNE)
    write("est/a.tsv", "0\t1\t60\n1\t1\t60\n")
    process = neume("evaluate", tmp_path / "ref", tmp_path / "est", "--json", code=1)
    assert onset_f1s(process) == {"a": 0, "b": 1}
    assert "a.tsv: line 2: the note at 1 s has zero length" in process.stderr


def test_the_option_that_a_message_names_settles_it(neume, write, tmp_path):
    hertz, estimate = write("hz.csv", "0.5,261.6,0.5\n1,293.7,1\n"), write("est/a.tsv", TUNE)
    assert "--reference-columns onset,pitch,duration" in neume("evaluate", hertz, estimate, code=1).stderr
    process = neume("evaluate", hertz, estimate, "--reference-columns", "onset,hz,duration", "--json")
    assert f1s(json.loads(process.stdout)) == [1, 1, 1, 1]

    write("est/a.csv", "")
    assert "--estimate-format" in neume("evaluate", estimate, tmp_path / "est", code=1).stderr
    assert onset_f1s(neume("evaluate", estimate, tmp_path / "est", "--estimate-format", "tsv", "--json")) == {"a": 1}


def test_missing_input_and_wrong_calls_get_one_line(neume, write, tmp_path):
    tune = write("a.tsv", TUNE)
    (tmp_path / "empty").mkdir()
    for arguments, code, cause in [
        ((tune, tmp_path / "gone.tsv"), 1, "gone.tsv: cannot read"),
        ((tmp_path / "empty", tune), 1, "empty: holds no note files"),
        ((tune, tune, "--onset-tolerance", "nan"), 2, "--onset-tolerance is nan"),
        ((tune, tune, "--estimate-columns", "onset,pitch"), 2, "--estimate-columns has no offset"),
        ((tune, tune, "--estimate-format", "wav"), 2, "--estimate-format is 'wav'"),
    ]:
        process = neume("evaluate", *arguments, code=code)
        assert cause in process.stderr
        assert (process.stdout, process.stderr.count("\n")) == ("", 1)
