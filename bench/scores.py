"""Measures --tempo auto and --quantize: python -m bench.scores DATA [--build DIR]

DATA holds pop909/*.mid, and singreal/scores/*.musicxml with their notes and audio in singreal/valid.
"""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import mido
import numpy as np
from numpy.typing import NDArray

from bench.programs import output_of
from bench.table import markdown

Floats = NDArray[np.float64]
JITTER_S = 0.03


@dataclass(frozen=True)
class Melody:
    notes: Floats  # [notes, 3]: onset, offset, pitch
    quarters: Floats  # where the score puts each onset
    bpm: float
    metre: str = "4/4"
    steady: bool = True

    def straight(self) -> NDArray[np.bool_]:
        """Which notes lie on the sixteenth-note grid that most of them share."""
        apart = 4 * (self.quarters[:, None] - self.quarters[None, :])
        together = np.abs(apart - np.round(apart)) < 0.1
        return np.asarray(together[together.sum(1).argmax()])


def read_midi(path: Path, track_name: str | None = None) -> tuple[Floats, Floats, float, bool]:
    """The notes, their onsets in quarters, the tempo that most of them have, and whether all are within 0.01% of it."""
    file = mido.MidiFile(path)
    tracks = [
        [m if m.is_meta or track_name in (None, t.name) else mido.MetaMessage("text", time=m.time) for m in t]
        for t in file.tracks
    ]
    tick, now, tempo = 0, 0.0, 500_000
    rows: list[list[float]] = []
    sounding: dict[int, list[float]] = {}
    for message in mido.merge_tracks(tracks):
        tick += message.time
        now += mido.tick2second(message.time, file.ticks_per_beat, tempo)
        if message.type == "set_tempo":
            tempo = message.tempo
        elif message.type in ("note_on", "note_off"):
            if message.note in sounding:
                sounding.pop(message.note)[1] = now
            if message.type == "note_on" and message.velocity > 0:
                rows.append([now, now, message.note, tick / file.ticks_per_beat, mido.tempo2bpm(tempo)])
                sounding[message.note] = rows[-1]
    table = np.reshape(rows, (-1, 5))
    return table[:, :3], table[:, 3], float(np.median(table[:, 4])), bool(np.ptp(np.log(table[:, 4])) < 1e-4)


def jittered(path: Path) -> Melody:
    notes, quarters, bpm, steady = read_midi(path, "MELODY")
    single = np.diff(quarters, prepend=-1) > 0
    notes, quarters = notes[single], quarters[single]
    notes[:, :2] += np.random.default_rng(int(path.stem)).normal(0, JITTER_S, (len(notes), 2))
    notes[:, 0] = np.sort(np.abs(notes[:, 0]))
    notes[:, 1] = np.maximum(np.minimum(notes[:, 1], np.append(notes[1:, 0], np.inf)), notes[:, 0] + 0.001)
    return Melody(notes, quarters, bpm, steady=steady)


def sung(score: Path, labels: Path) -> Melody:
    """The score's rhythm with the times at which it was sung. The tempo is the mean from first onset to last."""
    root = ElementTree.parse(score).getroot()
    now, onsets = 0.0, []
    for note in root.iter("note"):
        if note.find("pitch") is not None and note.find("tie[@type='stop']") is None:
            onsets.append(now)
        now += float(note.findtext("duration", "0")) / float(root.findtext(".//divisions", "1"))
    notes, quarters = np.loadtxt(labels), np.array(onsets)
    bpm = 60 * np.ptp(quarters) / np.ptp(notes[:, 0])
    return Melody(notes, quarters, float(bpm), f"{root.findtext('.//beats')}/{root.findtext('.//beat-type')}")


class Scorer:
    def __init__(self, build: Path, folder: Path) -> None:
        self.program, self.source, self.result = build / "bin" / "neume", folder / "in.json", folder / "out.mid"

    def convert(self, melody: Melody, *options: str) -> None:
        self.source.write_text(json.dumps(melody.notes.tolist()))
        output_of([self.program, "convert", self.source, "-o", self.result, "--time-signature", melody.metre, *options])

    def tempo_error(self, melody: Melody, audio: Path | None = None) -> float:
        """Relative, from the nearest of the tempo, its double and its half."""
        if audio is None:
            self.convert(melody, "--tempo", "auto")
        else:
            output_of([self.program, "transcribe", audio, "-o", self.result, "--tempo", "auto"])
        found = next(mido.tempo2bpm(m.tempo) for m in mido.MidiFile(self.result).tracks[0] if m.type == "set_tempo")
        return float(min(abs(found / (melody.bpm * factor) - 1) for factor in (0.5, 1, 2)))

    def on_beat(self, melody: Melody, *options: str) -> tuple[int, int]:
        """How many straight notes get their place in the score, from the best common origin; and of how many."""
        self.convert(melody, "--tempo", f"{melody.bpm:.4f}", *options)
        notes, quarters, _, _ = read_midi(self.result)
        straight = melody.straight()
        if len(notes) != len(melody.notes):  # Merged notes count as wrong.
            quarters = quarters[np.abs(notes[None, :, 0] - melody.notes[:, None, 0]).argmin(1)]
        shifts = (quarters - melody.quarters)[straight]
        return int((np.abs(shifts[:, None] - shifts[None, :]) < 0.04).sum(1).max()), int(straight.sum())


def row(name: str, melodies: list[Melody], scorer: Scorer) -> list[str]:
    def placed(chosen: list[Melody], *options: str) -> str:
        right, total = np.sum([scorer.on_beat(melody, "--quantize", *options) for melody in chosen], axis=0)
        return f"{right / total:.1%}"

    errors = np.array([scorer.tempo_error(melody) for melody in melodies])
    steady = [melody for melody in melodies if melody.steady]
    aligned = [melody for melody in melodies if len(melody.notes) == len(melody.quarters)]
    return [
        name,
        f"{(errors <= 0.02).sum()} of {len(errors)}",
        str((errors <= 0.05).sum()),
        placed(aligned, "1/16"),
        placed(aligned, "1/16", "--rubato"),
        placed(aligned, "1/16,1/8t", "--rubato"),
        f"{placed(steady, '1/16')} ({len(steady)} songs)" if len(steady) < len(melodies) else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    arguments = parser.parse_args()
    songs = [jittered(path) for path in sorted(arguments.data.glob("pop909/*.mid"))]
    clips = [
        (score, arguments.data / "singreal/valid" / score.stem)
        for score in sorted(arguments.data.glob("singreal/scores/*.musicxml"))
    ]
    amateurs = [sung(score, clip.with_suffix(".tsv")) for score, clip in clips]
    with tempfile.TemporaryDirectory() as folder:
        scorer = Scorer(arguments.build, Path(folder))
        sets = {"POP909, development half": songs[::2], "POP909, other half": songs[1::2], "SingReal": amateurs}
        header = [
            "Songs",
            "Tempo within 2%",
            "5%",
            "On their beat",
            "With --rubato",
            "And triplets",
            "Steady songs alone",
        ]
        print(markdown(header, [row(name, melodies, scorer) for name, melodies in sets.items()]))
        errors = np.array(
            [scorer.tempo_error(m, c.with_suffix(".opus")) for m, (_, c) in zip(amateurs, clips, strict=True)]
        )
        print(f"SingReal from audio: {(errors <= 0.02).sum()} within 2%, {(errors <= 0.05).sum()} within 5%")


if __name__ == "__main__":
    main()
