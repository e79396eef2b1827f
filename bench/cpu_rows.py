"""The comparisons on the CPU. Neume's start-up is counted in whole commands, and the peers' never is."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bench import peers
from bench.commands import commands_table
from bench.inputs import RATE_HZ, Audio, write_piano_piece
from bench.programs import Neume
from bench.table import Speed, figure, markdown
from bench.timing import best_seconds
from bench.training import RECIPES, Training

if TYPE_CHECKING:
    from bench.efficientnet_peers import Runner

WARM_UP_S = 5
TRAINING_STRETCH_STEPS = 3
PIANO_PIECE_S, PIANO_PIECE_NOTES = 270, 2550  # About the mean of MAPS's ENSTDkCl pieces.


@dataclass
class Rows:
    """Each `time_` method adds to `speeds` or `tables`."""

    neume: Neume
    audio: Audio
    models: Mapping[str, str]
    compile_batches: Sequence[int]
    compile_training: bool
    scale: float
    folder: Path
    speeds: list[Speed] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)

    def seconds(self, minutes: float) -> float:
        return max(WARM_UP_S, round(60 * minutes * self.scale))

    def librosa_cqt_seconds(self, path: Path) -> float:
        samples = peers.load(path)
        peers.cqt(samples[: WARM_UP_S * RATE_HZ])
        return min(best_seconds(partial(peers.cqt, samples, threads)) for threads in {1, self.neume.threads})

    @cached_property
    def fastest_peer(self) -> "Runner":
        from bench.efficientnet_peers import rank  # PyTorch is slow to import, and only two rows need it.

        windows = peers.paper_windows(self.audio.file(self.seconds(0.5)))
        ranking = rank(windows, self.neume.threads, self.compile_batches, self.folder)
        frame_s = peers.HOP_SAMPLES / RATE_HZ
        rows = [[str(runner), figure(rate), figure(rate * frame_s)] for rate, runner in ranking]
        self.tables.append(markdown(["EfficientNet-b0 peer", "Windows a second", "x real time"], rows))
        return ranking[0][1]

    def time_decode(self) -> None:
        seconds = self.seconds(4)
        for kind in ("wav", "mp3"):
            path = self.audio.file(seconds, kind)
            ours = self.neume.stage_seconds("decode", audio=path)
            theirs = best_seconds(partial(peers.load, path), warm_up=True)
            self.speeds.append(Speed(f"Decoding {kind.upper()}", seconds, ours, "librosa.load", theirs))

    def time_cqt(self) -> None:
        path = self.audio.file(seconds := self.seconds(4))
        ours = self.neume.stage_seconds("cqt", audio=path)
        self.speeds.append(Speed("CQT", seconds, ours, "librosa", self.librosa_cqt_seconds(path)))

    def time_windows(self) -> None:
        path, batch = self.audio.file(seconds := self.seconds(4)), 256
        ours = self.neume.stage_seconds("windows", audio=path, rows=batch)
        windows = peers.paper_windows(path)
        out = np.empty((batch, *windows.shape[1:]), np.float32)

        def gather() -> None:
            for first in range(0, len(windows), batch):
                out[: len(windows) - first] = windows[first : first + batch]

        self.speeds.append(Speed("Context windows", seconds, ours, "NumPy", best_seconds(gather, budget_s=1)))

    def time_efficientnet(self) -> None:
        path = self.audio.file(seconds := self.seconds(0.5))
        ours = self.neume.stage_seconds("model", audio=path, model=self.models["efficientnet"])
        peer, windows = self.fastest_peer, np.ascontiguousarray(peers.paper_windows(path))
        theirs = best_seconds(lambda: peer(windows), budget_s=5)
        self.speeds.append(Speed("efficientnet network", seconds, ours, str(peer), theirs))

    def time_harmonic(self) -> None:
        path = self.audio.file(seconds := self.seconds(4))
        ours = self.neume.stage_seconds("model", audio=path, model=self.models["harmonic"])
        self.speeds.append(Speed("harmonic network", seconds, ours))

    def time_efficientnet_command(self) -> None:
        """The peer stops at the network's outputs: it makes no notes and writes no file."""
        path = self.audio.file(seconds := self.seconds(4))
        ours, peer = self.neume.command_seconds(path, self.models["efficientnet"]), self.fastest_peer
        theirs = best_seconds(lambda: peer(peers.paper_windows(path)), budget_s=4)
        self.speeds.append(Speed("transcribe, efficientnet, WAV", seconds, ours, f"librosa and {peer}", theirs))

    def harmonic_command(self, kind: str) -> None:
        path = self.audio.file(seconds := self.seconds(10), kind)
        ours = self.neume.command_seconds(path, self.models["harmonic"])
        basic_pitch = peers.BasicPitch(self.neume.threads)
        basic_pitch.seconds(self.audio.file(WARM_UP_S, kind))
        network_s, whole_s = basic_pitch.seconds(path)
        for peer, theirs in (
            ("Basic Pitch on ONNX Runtime", whole_s),
            ("Basic Pitch, without making notes", network_s),
            ("librosa's CQT alone", self.librosa_cqt_seconds(path)),
        ):
            self.speeds.append(Speed(f"transcribe, harmonic, {kind.upper()}", seconds, ours, peer, theirs))

    def time_harmonic_wav(self) -> None:
        self.harmonic_command("wav")

    def time_harmonic_mp3(self) -> None:
        self.harmonic_command("mp3")

    def time_metrics(self) -> None:
        reference, estimate = self.folder / "reference.tsv", self.folder / "estimate.tsv"
        write_piano_piece(reference, estimate, PIANO_PIECE_S, PIANO_PIECE_NOTES)
        ours = self.neume.stage_seconds("metrics", reference=reference, estimate=estimate)
        theirs = best_seconds(peers.scorer(reference, estimate))
        self.speeds.append(Speed(f"Metrics, {PIANO_PIECE_NOTES:,} notes", PIANO_PIECE_S, ours, "mir_eval", theirs))

    def time_commands(self) -> None:
        self.tables.append(commands_table(self.neume, self.audio, self.seconds(6)))

    def time_training(self) -> None:
        from bench.training_peers import Song, rank

        path = self.audio.file(seconds := self.seconds(1))
        song, rows = Song(path), []
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            training = Training(self.neume, path, int(seconds), Path(folder))
            for recipe in RECIPES:
                ours = training.step_seconds(recipe, TRAINING_STRETCH_STEPS)
                checkpoint = training.run_folder(recipe) / "last.safetensors"
                for theirs, way in rank(song, recipe, checkpoint, TRAINING_STRETCH_STEPS, self.compile_training):
                    rows.append([str(recipe), figure(1 / ours), str(way), figure(1 / theirs), figure(theirs / ours)])
        self.tables.append(markdown(["Training", "Neume, steps a second", "Peer", "Its steps a second", "Ratio"], rows))
