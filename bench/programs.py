"""Runs Neume's side of each comparison."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bench.timing import best_seconds

MEASURED = (sys.executable, "-S", str(Path(__file__).with_name("measure.py")))


def output_of(command: Sequence[str | Path], cwd: str | None = None, stdin: IO[str] | None = None) -> str:
    process = subprocess.run(command, capture_output=True, text=True, cwd=cwd, stdin=stdin)
    if process.returncode != 0:
        raise SystemExit(f"bench: {Path(command[0]).name} failed: {process.stderr.strip()}")
    return process.stdout


@dataclass(frozen=True)
class Neume:
    build: Path
    threads: int
    device: str = "cpu"

    @property
    def program(self) -> Path:
        return self.build / "bin" / "neume"

    def info(self) -> str:
        return output_of([self.program, "info"]).strip()

    def stage_seconds(self, stage: str, **settings: object) -> float:
        """One pass of a stage of neume_stages, which takes `settings` as KEY=VALUE."""
        settings = {"device": self.device, "threads": self.threads, **settings}
        options = [f"filter=^{stage}/", "format=json", "repetitions=3", "min_time=0.3s"]
        arguments = [f"{key}={value}" for key, value in settings.items()] + [f"--benchmark_{o}" for o in options]
        runs = json.loads(output_of([self.build / "bin" / "neume_stages", *arguments]))["benchmarks"]
        return min(float(run["real_time"]) for run in runs if run["run_type"] == "iteration") / 1000

    def transcribe(self, audio: Path, model: str, folder: str) -> list[str | Path]:
        options = ["--model", model, "--device", self.device, "--threads", str(self.threads)]
        return [self.program, "transcribe", audio, *options, "-o", Path(folder) / "notes.mid"]

    def command_seconds(self, audio: Path, model: str) -> float:
        """From starting the program to its exit, with the MIDI file written."""
        with tempfile.TemporaryDirectory() as folder:
            return best_seconds(lambda: output_of(self.transcribe(audio, model, folder)), budget_s=4)
