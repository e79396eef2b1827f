"""The training singing of configs/harmonic.yaml, as the teacher hears it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import librosa
import numpy as np
from numpy.typing import NDArray
from speech import RATE_HZ

MIR_ST500_SONGS = ("1", "65", "66", "75", "76", "77", "79", "80", "81", "85", "91", "95")
MIR_ST500_SHIFT_S = 0.03
MIR1K_TEST_SINGERS = ("annar", "bobon", "heycat", "stool")
# The labeller learns from mixes, so voices keep some backing. It also hides a separator's faults.
MIR1K_BACKING_GAIN, MIX_GAIN = 0.3, 0.1


@dataclass
class Recording:
    set_name: str
    id: str
    samples: NDArray[np.float32]
    notes: NDArray[np.float64] | None = None


def read(path: Path, mono: bool = True) -> NDArray[np.float32]:
    return np.asarray(librosa.load(path, sr=RATE_HZ, mono=mono)[0])


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix == ".opus")


def training_singing(data: Path, songs: Path, voices: Path) -> Iterator[Recording]:
    for name in ("ssvd", "pjs", "nit"):
        for path in files_in(data / name / "train"):
            yield Recording(name, path.stem, read(path), np.loadtxt(path.with_suffix(".tsv"), ndmin=2))

    for path in files_in(data / "mir1k" / "Wavfile"):
        if path.stem.split("_")[0] not in MIR1K_TEST_SINGERS:
            backing, voice = read(path, mono=False)
            gain = np.float32(MIR1K_BACKING_GAIN * voice.std() / backing.std())
            yield Recording("mir1k", path.stem, voice + gain * backing)

    labels = json.loads((songs / "labels.json").read_text())
    for song in MIR_ST500_SONGS:
        notes = np.array(labels[song], dtype=np.float64)[:, :2] + MIR_ST500_SHIFT_S
        mix, voice = read(songs / song / "Mixture.mp3"), read(voices / f"{song}.wav")
        yield Recording("mir-st500", song, mix, notes)
        voice += MIX_GAIN * librosa.util.fix_length(mix, size=len(voice))
        yield Recording("mir-st500-voice", song, voice, notes)
