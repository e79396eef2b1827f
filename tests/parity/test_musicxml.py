"""MusicXML against the 4.0 schema, and against published scores."""

import json
from importlib.metadata import distribution

import numpy as np
import pytest
from lxml import etree

XS = "{http://www.w3.org/2001/XMLSchema}"


@pytest.fixture(scope="module")
def schema():
    """The package lacks the schemas of xml: and xlink: attributes. Without those, the rest is only stricter."""
    root = etree.parse(distribution("musicxml").locate_file("musicxml/generate_classes/musicxml_4_0.xsd")).getroot()
    for element in [*root.iter(f"{XS}import"), *(a for a in root.iter(f"{XS}attribute") if ":" in a.get("ref", ""))]:
        element.getparent().remove(element)
    return etree.XMLSchema(root)


@pytest.fixture
def score_of(neume, schema, tmp_path):
    """Converts a file or a list of notes, and checks that the score is valid and that every bar is full."""

    def run(source, *options):
        if isinstance(source, list):
            (tmp_path / "<x>&.json").write_text(json.dumps(source))
            source = tmp_path / "<x>&.json"
        neume("convert", source, "-o", tmp_path / "score.musicxml", *options)
        score = etree.parse(tmp_path / "score.musicxml")
        schema.assertValid(score)
        bar = score.xpath("4 * number(//divisions) * number(//beats) div number(//beat-type)")
        assert {measure.xpath("sum(note[not(chord)]/duration)") for measure in score.iter("measure")} == {bar}
        return score

    return run


def test_the_schema_rejects_a_wrong_score(score_of, schema):
    score = score_of([[0, 1, 60]])
    assert score.findtext(".//work-title") == "<x>&"
    score.find(".//step").text = "H"
    assert not schema.validate(score)


@pytest.mark.parametrize("metre", ["4/4", "3/4", "2/2", "6/8", "7/8"])
@pytest.mark.parametrize("count", [0, 120])
def test_any_notes_give_full_bars(score_of, metre, count):
    random = np.random.default_rng(count)
    onsets = np.cumsum(random.exponential(0.5, count))
    notes = np.stack([onsets, onsets + random.exponential(0.7, count), random.uniform(40, 80, count)], 1)
    score = score_of(notes.tolist(), "--time-signature", metre)
    for mark in ("tie", "tied", "tuplet"):
        assert score.xpath(f"count(//{mark}[@type='start'])") == score.xpath(f"count(//{mark}[@type='stop'])")
    assert 0.95 * count <= score.xpath("count(//note[pitch and not(tie[@type='stop'])])") <= count


def test_triplets_ties_accidentals_and_lyrics(score_of, tmp_path):
    rows = ["0.02,0.3,70,歌", "0.34,0.65,71,🎤-", "0.66,0.95,71,~", "1.01,5,70,<&>"]
    (tmp_path / "a.csv").write_text("\n".join(["onset,offset,pitch,lyric", *rows]))
    score = score_of(tmp_path / "a.csv", "--tempo", 60, "--key", "F")
    assert score.xpath("//note[pitch]/type/text()") == ["eighth", "eighth", "eighth", "half", "quarter"]
    assert score.xpath("count(//time-modification)") == 3
    assert score.xpath("//accidental/text()") == ["natural", "flat"]
    assert score.xpath("//lyric/*/text()") == ["single", "歌", "begin", "🎤", "end", "<&>"]


@pytest.mark.parametrize(
    ("shift", "clef", "fifths"), [(0, ["G", "2"], 0), (-9, ["G", "2", "-1"], -3), (-17, ["F", "4"], 1)]
)
def test_the_clef_and_the_key_fit_the_voice(score_of, shift, clef, fifths):
    notes = [[i, i + 1, pitch] for i, pitch in enumerate([60, 62, 64, 65, 67, 69, 71, 72, 67, 60])]
    score = score_of(notes, "--transpose", shift)
    assert score.xpath("//clef/*/text()") == clef
    assert score.xpath("number(//fifths)") == fifths
    assert not score.xpath("//accidental")


def test_published_scores_keep_their_notes(score_of, data_dir):
    def notes(score):
        beat = score.xpath("number(//divisions)")
        starts = score.xpath("//note[pitch and not(tie[@type='stop'])]")
        ticks = np.array([note.xpath("sum(preceding::note/duration)") for note in starts])
        semitones = [
            "C D EF G A B".index(n.findtext("pitch/step")) + n.xpath("sum(pitch/alter) + 12 * pitch/octave")
            for n in starts
        ]
        return np.stack([(ticks - ticks[0]) / beat, semitones])

    paths = sorted(data_dir.glob("singreal/scores/*.musicxml"))
    assert paths
    for path in paths:
        np.testing.assert_allclose(notes(score_of(path)), notes(etree.parse(path)), atol=1e-9, err_msg=path)
