"""`tune` and `benchmark` on outputs that the tests make, so that the right figures are known."""

import json
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest

FRAME_S = 1024 / 44100
SONGS = [*range(1, 4), *range(401, 501)]
CONFIG = """
model: {architecture: efficientnet}
sets:
  mir-st500: {published: mir-st500, audio: "audio/{id}.wav", notes: labels.json, splits: {train: 1-400, test: 401-500}}
  ismir2014: {published: ismir2014, audio: "gone/{id}.wav", notes: "gone/{id}.tsv", splits: {test: "*"}, weight: 0}
"""


def melody(song):
    """Forty notes, on frames, with a rest after each."""
    rng = np.random.default_rng(song)
    starts = 30 + np.cumsum(rng.integers(14, 30, 40))
    return np.c_[starts * FRAME_S, (starts + 10) * FRAME_S, rng.integers(48, 72, 40)]


def write_songs(path, songs, change=lambda notes: notes):
    path.write_text(json.dumps({song: change(melody(song)).tolist() for song in songs}))
    return path.name


def frame_outputs(song, columns):
    """The melody, with onsets of 0.35 and a false one of 0.21 inside each note."""
    plain = np.tile(np.float32([0.01, 0.99, 0]), (1300, 1))
    for onset, _, pitch in melody(song):
        start = round(onset / FRAME_S)
        plain[start : start + 10, 1:] = 0.01, pitch
        plain[[start, start + 5], 0] = 0.35, 0.21
    if columns == 3:
        return plain
    octave, pitch_class = np.divmod(np.maximum(plain[:, 2].astype(int) - 36, 0), 12)
    choices = [np.eye(12)[pitch_class], np.eye(4)[octave]]
    if columns == 20:
        choices = [np.eye(5)[octave], np.eye(13)[pitch_class]]
    return np.hstack([np.log(plain[:, :2] / (1 - plain[:, :2])), *choices]).astype(np.float32)


@pytest.fixture
def run(neume, tmp_path):
    (tmp_path / "c.yaml").write_text(CONFIG)
    write_songs(tmp_path / "labels.json", SONGS)
    return lambda command, model, *options, code=0: neume(command, model, "c.yaml", *options, cwd=tmp_path, code=code)


def test_the_tables_stand_beside_the_published_figures(run, tmp_path):
    half = write_songs(tmp_path / "half|<b>.json", SONGS, lambda notes: notes[::2])
    text = run("benchmark", "labels.json", "--against", half, "-o", "t.md", "-o", "t.json").stdout
    assert text == (tmp_path / "t.md").read_text()
    assert "| mir-st500 | 100 |" + 3 * " 100.00 (100.0 to 100.0) |" + " 45.78 / 66.63 / 75.44 |" in text
    assert "| half\\|\\<b\\>.json | 100 | 66.67 " in text
    assert "| Baseline, published | 100 | 24.81 | 39.24 | 61.18 |" in text
    assert "ismir2014. Not scored" in text and "Table 5" not in text
    sets = json.loads((tmp_path / "t.json").read_text())
    assert sets["ismir2014"] == {"absent": True}
    assert sets["mir-st500"]["published"]["same_songs"]
    assert sets["mir-st500"]["against"]["COn"]["gain"] == pytest.approx(1 / 3)
    assert sets["mir-st500"]["against"]["COn"]["p"] < 0.001


def test_a_partial_split_is_never_passed_off_as_the_papers(run, tmp_path):
    some = write_songs(tmp_path / "some.json", SONGS[:-2])
    process = run("benchmark", some, "--with-train")
    text = process.stdout
    assert "skipped 499, 500: some.json has no output for it" in process.stderr
    assert text.count("| **98, not the paper's 100** |") == 3
    assert "| mir-st500 (train) | **3, not the paper's 400** |" in text
    assert "Missing, and left out: 499, 500" in text
    entry = json.loads(run("benchmark", some, "--json").stdout)["mir-st500"]
    assert entry["missing_songs"] == ["499", "500"] and not entry["published"]["same_songs"]


def test_shifted_labels_get_a_warning(run, tmp_path):
    late = write_songs(tmp_path / "late.json", [401], lambda notes: notes + [0.5, 0.5, 0])
    assert "song '401': the labels are 0.500 s early" in run("benchmark", late).stdout


def test_a_shift_is_fitted_and_applied(run, tmp_path):
    late = write_songs(tmp_path / "late.json", SONGS, lambda notes: notes + [0.08, 0.08, 0])
    assert "Best: --shift=-0.08\n" in run("tune", late, "--fit-shift").stdout
    for options, f1 in (((), 0), (("--shift=-0.08",), 1)):
        assert json.loads(run("benchmark", late, "--json", *options).stdout)["mir-st500"]["COnP"]["f1"] == f1


@pytest.mark.parametrize("columns", [3, 18, 20])
def test_frame_outputs_are_tuned_and_scored(run, tmp_path, columns):
    (tmp_path / "out" / "mir-st500").mkdir(parents=True)
    for song in (1, 2, 401):
        np.save(tmp_path / "out" / "mir-st500" / f"{song}.npy", frame_outputs(song, columns))
    assert "Best: --onset-threshold 0.28 " in run("tune", "out", "--plot", "p.svg").stdout
    assert "COn by the onset threshold" in "".join(ElementTree.parse(tmp_path / "p.svg").getroot().itertext())
    entry = json.loads(run("benchmark", "out", "--onset-threshold", 0.28, "--json").stdout)["mir-st500"]
    assert entry["COnPOff"]["f1"] == 1 and entry["COnPOff"]["f1_interval"] is None


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (np.zeros((9, 3)), "not a float32 matrix"),
        (np.zeros((3, 9), "f").T, "row order"),
        (np.zeros((1, 9, 3), "f"), "not a float32 matrix"),
        (np.zeros((18, 100), "f"), "3, 18 or 20"),
        (np.full((9, 3), -2, "f"), "not two probabilities"),
        (np.full((9, 18), np.nan, "f"), "not finite"),
    ],
)
def test_wrong_frame_outputs_are_named(run, tmp_path, outputs, message):
    np.save(tmp_path / "401.npy", outputs)
    error = run("benchmark", ".", code=1).stderr
    assert "401.npy" in error and message in error


def test_inputs_are_never_replaced(run, tmp_path):
    notes = write_songs(tmp_path / "notes.json", SONGS)
    for output in (notes, "labels.json", "c.yaml"):
        assert "it is an input" in run("benchmark", notes, "-o", output, code=2).stderr


def test_inputs_that_a_pattern_or_a_folder_names_are_never_replaced(run, tmp_path):
    (tmp_path / "out").mkdir()
    write_songs(tmp_path / "out" / "notes.json", SONGS)
    pattern = 'sets.mir-st500.notes="**/labels.json"'
    for output in ("labels.json", "out/notes.json"):
        assert "it is an input" in run("benchmark", "out", pattern, "-o", output, code=2).stderr
    for _ in range(2):
        run("benchmark", "out", pattern, "-o", "out/tables.md")


def test_a_fitted_shift_goes_with_the_checkpoint(neume, run, tune, tmp_path):
    (tmp_path / "audio").mkdir()
    (tmp_path / "audio" / "1.wav").symlink_to(tune)
    (tmp_path / "audio" / "2.wav").write_bytes(tune.read_bytes()[:20])

    def notes(model):
        return np.loadtxt(neume("transcribe", tune, "--model", model, "-o", "-").stdout.splitlines())

    labels = notes("harmonic") - [0.1, 0.1, 0]
    (tmp_path / "labels.json").write_text(json.dumps({1: labels.tolist(), 2: labels.tolist()}))
    assert "skipped 2" in run("tune", "harmonic", "--fit-shift", "-o", "moved.safetensors").stderr
    np.testing.assert_allclose(notes(tmp_path / "moved.safetensors")[:, 0], labels[:, 0], atol=0.006)


def test_evaluate_keeps_to_a_split(neume, tmp_path):
    write_songs(tmp_path / "labels.json", SONGS)
    write_songs(tmp_path / "test.json", range(401, 501))

    def evaluate(split, code=0):
        return neume("evaluate", "labels.json", "test.json", "--split", split, "--json", cwd=tmp_path, code=code)

    assert json.loads(evaluate("test").stdout)["COnPOff"]["f1"] == 1
    assert set(json.loads(evaluate("2,499-600").stdout)["songs"]) == {"2", "499", "500"}
    assert "takes no song" in evaluate("valid", code=1).stderr
