import json
import math

import mir_eval.transcription
import numpy as np
import pytest

METRICS = ("COn", "COn@100ms", "COnP", "COnPOff", "COff")


def hertz(pitch):
    return 440 * 2 ** ((pitch - 69) / 12)


def mir_eval_scores(reference, estimate, tolerance):
    ref, est = (np.array(notes)[:, :2] for notes in (reference, estimate))
    ref_hz, est_hz = (np.array([hertz(note[2]) for note in notes]) for notes in (reference, estimate))
    onsets, notes = mir_eval.transcription.onset_precision_recall_f1, mir_eval.transcription.precision_recall_f1_overlap
    return [
        onsets(ref, est, tolerance),
        onsets(ref, est, 0.1),
        notes(ref, ref_hz, est, est_hz, tolerance, offset_ratio=None)[:3],
        notes(ref, ref_hz, est, est_hz, tolerance)[:3],
        mir_eval.transcription.offset_precision_recall_f1(ref, est),
    ]


def as_table(scores):
    return [[scores[metric][part] for part in ("precision", "recall", "f1")] for metric in METRICS]


def assert_equal_to_mir_eval(neume, reference_path, estimate_path, tolerance=0.05):
    report = json.loads(
        neume("evaluate", reference_path, estimate_path, "--json", "--onset-tolerance", tolerance).stdout
    )
    references, estimates = json.loads(reference_path.read_text()), json.loads(estimate_path.read_text())
    expected = np.array([mir_eval_scores(references[song], estimates[song], tolerance) for song in references])
    np.testing.assert_allclose([as_table(report["songs"][song]) for song in references], expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(as_table(report), expected.mean(axis=0), rtol=0, atol=1e-9)
    assert 0.05 < expected[:, 3, 2].mean() < expected[:, 2, 2].mean() < expected[:, 0, 2].mean() < 0.99
    return report


def melody(rng):
    count = rng.integers(1, 30)
    onsets = 1 + np.cumsum(rng.uniform(0.03, 0.5, count))
    reference = np.c_[onsets, onsets + rng.uniform(0.05, 1, count), rng.uniform(40, 80, count)]
    estimate = rng.choice(reference, rng.integers(1, 30))
    estimate += rng.normal(0, [0.04, 0.08, 0.4], estimate.shape)
    estimate[:, 1] = np.maximum(estimate[:, 1], estimate[:, 0] + 0.01)
    return reference, estimate


def crowd(rng):
    """Each note has many rivals, so that a greedy matching falls short."""

    def notes(count):
        onsets = rng.uniform(0, 0.3, count)
        return np.c_[onsets, onsets + rng.uniform(0.2, 0.5, count), rng.uniform(60, 62, count)]

    return notes(rng.integers(1, 30)), notes(rng.integers(1, 30))


# Pitches exactly 50 cents apart turn on a logarithm's last bit, which numpy's vector code does not always share with C.
QUARTER_TONES = [p for p in np.arange(40, 80, 0.5) if np.log2(np.full(16, hertz(p)))[0] == math.log2(hertz(p))]


def edges(rng):
    """Differences on each tolerance, and on each side of where they round."""
    count = rng.integers(1, 12)

    def near(tolerance):
        return rng.choice([-1, 1], count) * (tolerance + rng.choice([-1e-4, 0, 0, 4e-5, 5e-5, 6e-5, 1e-4], count))

    onsets = np.round(rng.uniform(1, 300, count), 2)
    lengths = rng.choice([0.21, 0.25, 0.5, 1, 1.5], count)
    steps = rng.integers(1, len(QUARTER_TONES) - 1, count)
    reference = np.c_[onsets, onsets + lengths, np.take(QUARTER_TONES, steps)]
    estimate = np.c_[
        onsets + near(rng.choice([0.05, 0.05, 0.1], count)),
        onsets + lengths + near(np.maximum(0.2 * lengths, 0.05)),
        np.take(QUARTER_TONES, steps + rng.integers(-1, 2, count)),
    ]
    return reference, estimate


@pytest.mark.parametrize(("make", "tolerance"), [(melody, 0.05), (crowd, 0.05), (edges, 0.05), (crowd, 0.08)])
def test_random_songs(neume, tmp_path, make, tolerance):
    rng = np.random.default_rng(1)
    songs = [make(rng) for _ in range(1000)]
    paths = tmp_path / "reference.json", tmp_path / "estimate.json"
    for side, path in enumerate(paths):
        path.write_text(json.dumps({i: song[side].tolist() for i, song in enumerate(songs)}))
    assert_equal_to_mir_eval(neume, *paths, tolerance)


def test_the_authors_estimates(neume, data_dir):
    folder = data_dir / "mir-st500"
    report = assert_equal_to_mir_eval(neume, folder / "labels-401-430.json", folder / "paper-estimates-401-430.json")
    assert [round(100 * report[metric]["f1"], 2) for metric in ("COn", "COnP", "COnPOff")] == [80.70, 62.53, 47.79]
