import json

TUNE = "0.500000\t1.000000\t60\n1.000000\t2.000000\t60\n"


def test_notes_pass_through_every_format(neume, tmp_path):
    paths = [tmp_path / f"歌 #1.v2.{extension}" for extension in ("txt", "MID", "json", "csv", "tsv")]
    paths[0].write_text(TUNE)
    for source, target in zip(paths, paths[1:], strict=False):
        neume("convert", source, "-o", target)
    assert json.loads(paths[2].read_text()) == {"歌 #1.v2": [[0.5, 1, 60], [1, 2, 60]]}
    assert paths[-1].read_text() == TUNE


def test_one_song_is_chosen_from_many(neume, tmp_path):
    labels = tmp_path / "labels.json"
    labels.write_text('{"1": [], "2": [[0.5, 1, 60], [1, 2, 60]]}')
    assert "--song" in neume("convert", labels, "-o", tmp_path / "a.mid", code=2).stderr
    assert "no song '3'" in neume("convert", labels, "-o", tmp_path / "a.mid", "--song", 3, code=1).stderr
    assert list(tmp_path.iterdir()) == [labels]
    assert neume("convert", labels, "-o", "-", "--format", "tsv", "--song", 2).stdout == TUNE


def test_the_input_is_never_overwritten(neume, tmp_path):
    source, link = tmp_path / "a.tsv", tmp_path / "link.mid"
    source.write_text(TUNE)
    link.symlink_to(source)
    assert "is an input" in neume("convert", source, "-o", link, code=2).stderr
    assert "--format" in neume("convert", source, "-o", tmp_path / "a.wav", code=2).stderr
    assert source.read_text() == TUNE


def test_a_basses_frequencies_are_not_taken_for_midi_numbers(neume, tmp_path):
    (tmp_path / "bass.txt").write_text("0\t1\t110.1\n1\t2\t123.5\n")
    convert = ["convert", tmp_path / "bass.txt", "--format", "tsv", "-o", "-"]
    message = neume(*convert, code=1).stderr
    assert "line 1" in message and "Hz" in message and "--columns" in message
    assert round(float(neume(*convert, "--columns", "onset,offset,hz").stdout.split()[2])) == 45


def test_published_labels_load_whole(neume, data_dir):
    files = [*data_dir.glob("*/train/*.tsv"), *data_dir.glob("*/valid/*.tsv"), *data_dir.glob("maps/*/*.txt")]
    assert files
    for path in files:
        rows = [line for line in path.read_text().splitlines() if line[:1].isdigit()]
        assert neume("convert", path, "-o", "-", "--format", "tsv").stdout.count("\n") == len(rows), path
