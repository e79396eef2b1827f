"""Neume's side of the training comparisons: `neume train` on one song with made-up notes, with no augmentation."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from bench.programs import Neume, output_of

STRETCHES = 4


@dataclass(frozen=True)
class Recipe:
    architecture: str
    batch: int
    frames: int = 1

    def __str__(self) -> str:
        return f"{self.architecture}, {self.batch} " + (
            f"crops of {self.frames} frames" if self.frames > 1 else "windows"
        )


RECIPES = (Recipe("efficientnet", 50), Recipe("harmonic", 12, 128), Recipe("separator", 8, 64))
MODEL_KEYS = {
    "efficientnet": {"head": "paper", "level": "peak", "decoder": "paper"},
    "harmonic": {"head": "curve", "level": "running", "decoder": "interpolated"},
    "separator": {},
}


@dataclass(frozen=True)
class Training:
    """`song` is a stereo WAV file of `song_s` seconds, on the same disk as `folder`, which takes the data and runs."""

    neume: Neume
    song: Path
    song_s: int
    folder: Path

    def run_folder(self, recipe: Recipe) -> Path:
        return self.folder / f"run-{recipe.architecture}-{recipe.batch}"

    def songs(self, recipe: Recipe) -> dict[str, object]:
        data = self.folder / "data"
        if not data.exists():
            data.mkdir()
            os.link(self.song, data / "1.wav")
            (data / "1.tsv").write_text("".join(f"{at}\t{at + 0.6}\t{48 + at % 24}\n" for at in range(self.song_s)))
        songs = {"audio": f"{data}/{{id}}.wav", "splits": {"train": "1"}}
        if recipe.architecture == "separator":
            return {**songs, "channel": 0, "backing": songs["audio"], "backing_channel": 1}
        return {**songs, "notes": f"{data}/{{id}}.tsv"}

    def step_seconds(self, recipe: Recipe, stretch: int) -> float:
        """In the best of `STRETCHES` stretches of `stretch` steps. A step includes drawing its batch."""
        run = self.run_folder(recipe)
        steps = {"steps": STRETCHES * stretch, "log_every": stretch, "validate": False, "tune_on": "none"}
        config = {
            "model": {"architecture": recipe.architecture, **MODEL_KEYS[recipe.architecture]},
            "sets": {"timing": self.songs(recipe)},
            "train": {"batch": recipe.batch, "frames": recipe.frames, **steps},
            "run": str(run),
            "store": str(self.folder / "store"),
            "device": self.neume.device,
            "threads": self.neume.threads,
        }
        run.with_suffix(".yaml").write_text(json.dumps(config))
        output_of([self.neume.build / "bin" / "neume", "train", run.with_suffix(".yaml")])
        lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
        return 1 / max(float(line.get("steps_per_s", 0)) for line in lines)
