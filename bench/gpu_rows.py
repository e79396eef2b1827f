"""Neume's side of each check on a GPU."""

import json
import os
import shutil
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.inputs import RATE_HZ
from bench.programs import Neume, output_of
from bench.timing import best_seconds
from bench.training import Recipe, Training

SONG_S = 216  # 500 of them are 30 hours.
STAGE_S = 960
STAGE_ROWS = 65536


@dataclass(frozen=True)
class GpuRows:
    """`bundle` is a folder that scripts/gpu-bundle packed, and `folder` is for temporary files."""

    neume: Neume
    bundle: Path
    folder: Path
    scale: float

    def run(self, *arguments: object) -> str:
        return output_of([self.neume.build / "bin" / "neume", *map(str, arguments)])

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def wav(self, seconds: int) -> Path:
        """The bundle's excerpt, repeated."""
        path = self.folder / f"{seconds}s.wav"
        if not path.exists():
            with wave.open(str(self.bundle / "timing.wav")) as excerpt, wave.open(str(path), "wb") as out:
                out.setparams(excerpt.getparams())
                frames = np.frombuffer(excerpt.readframes(excerpt.getnframes()), np.uint32)
                out.writeframes(np.resize(frames, seconds * RATE_HZ).tobytes())
        return path

    def stage_speed(self, stage: str, **settings: object) -> float:
        """As a multiple of real time, with the input and output on the device."""
        seconds = self.scaled(STAGE_S)
        return seconds / self.neume.stage_seconds(stage, audio=self.wav(seconds), rows=STAGE_ROWS, **settings)

    def folder_speed(self, model: str, kind: str) -> float:
        """The songs are hard links to one file, so they are read from memory and not from a disk."""
        songs, count = self.folder / kind, self.scaled(500)
        if not songs.exists():
            songs.mkdir()
            first = shutil.copy(self.wav(SONG_S) if kind == "wav" else self.bundle / "timing.mp3", songs / f"0.{kind}")
            for index in range(1, count):
                os.link(first, songs / f"{index}.{kind}")
        results = self.folder / f"notes-{kind}-{Path(model).stem}"
        options = ["--model", model, "--device", self.neume.device, "--format", "mid", "-o", f"{results}/"]
        seconds = best_seconds(lambda: self.run("transcribe", songs, *options), budget_s=0)
        if len(list(results.rglob("*.mid"))) != count:
            raise SystemExit(f"bench: transcribe did not write {count} files")
        return count * SONG_S / seconds

    def cqt_error(self) -> float:
        """The largest relative L2 error of a song's CQT, against the CPU's."""
        ours, theirs = self.folder / "features", self.folder / "cpu-features"
        for results, device in ((ours, self.neume.device), (theirs, "cpu")):
            self.run("features", self.bundle / "songs", "--device", device, "-o", f"{results}/")
        pairs = [(np.load(ours / path.relative_to(theirs)), np.load(path)) for path in theirs.rglob("*.npy")]
        return max(float(np.linalg.norm(actual - right) / np.linalg.norm(right)) for actual, right in pairs)

    def note_agreement(self, model: str) -> tuple[float, int]:
        """COnPOff F1 against the CPU's notes in fp32, and the number of those notes."""
        ours, theirs = self.folder / "notes.json", self.folder / "cpu-notes.json"
        for results, device, precision in ((ours, self.neume.device, "auto"), (theirs, "cpu", "fp32")):
            options = ["--model", model, "--device", device, "--precision", precision, "-o", results]
            self.run("transcribe", self.bundle / "songs", *options)
        scores = json.loads(self.run("evaluate", theirs, ours, "--json"))
        return float(scores["COnPOff"]["f1"]), sum(map(len, json.loads(theirs.read_text()).values()))

    def training_step_seconds(self, batch: int) -> float:
        """The paper's recipe. A step includes drawing its batch, unlike the peers'."""
        training = Training(self.neume, self.wav(SONG_S), SONG_S, self.folder)
        return training.step_seconds(Recipe("efficientnet", batch), self.scaled(20))
