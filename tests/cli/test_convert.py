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


def test_published_labels_load_whole(neume, data_dir):
    files = [*data_dir.glob("*/train/*.tsv"), *data_dir.glob("*/valid/*.tsv"), *data_dir.glob("maps/*/*.txt")]
    assert files
    for path in files:
        rows = [line for line in path.read_text().splitlines() if line[:1].isdigit()]
        assert neume("convert", path, "-o", "-", "--format", "tsv").stdout.count("\n") == len(rows), path
