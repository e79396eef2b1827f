"""Runs Neume's side of each comparison."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.timing import best_seconds

# A child starts with its parent's peak, so a small process does the measuring.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def output_of(command: Sequence[str | Path]) -> str:
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode != 0:
        raise SystemExit(f"bench: {Path(command[0]).name} failed: {process.stderr.strip()}")
    return process.stdout


@dataclass(frozen=True)
class Neume:
    build: Path
    threads: int
    device: str = "cpu"

    def info(self) -> str:
        return output_of([self.build / "bin" / "neume", "info"]).strip()

    def stage_seconds(self, stage: str, **settings: object) -> float:
        """One pass of a stage of neume_stages, which takes `settings` as KEY=VALUE."""
        settings = {"device": self.device, "threads": self.threads, **settings}
        options = [f"filter=^{stage}/", "format=json", "repetitions=3", "min_time=0.3s"]
        arguments = [f"{key}={value}" for key, value in settings.items()] + [f"--benchmark_{o}" for o in options]
        runs = json.loads(output_of([self.build / "bin" / "neume_stages", *arguments]))["benchmarks"]
        return min(float(run["real_time"]) for run in runs if run["run_type"] == "iteration") / 1000

    def transcribe(self, audio: Path, model: str, folder: str) -> list[str | Path]:
        options = ["--model", model, "--device", self.device, "--threads", str(self.threads)]
        return [self.build / "bin" / "neume", "transcribe", audio, *options, "-o", Path(folder) / "notes.mid"]

    def command_seconds(self, audio: Path, model: str) -> float:
        """From starting the program to its exit, with the MIDI file written."""
        with tempfile.TemporaryDirectory() as folder:
            return best_seconds(lambda: output_of(self.transcribe(audio, model, folder)), budget_s=4)

    def peak_bytes(self, audio: Path, model: str) -> int:
        with tempfile.TemporaryDirectory() as folder:
            return int(output_of([sys.executable, "-S", "-c", PEAK_MEMORY, *self.transcribe(audio, model, folder)]))
