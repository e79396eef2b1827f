"""Checks Neume's results on a GPU against the CPU's, and times it beside PyTorch and nnAudio. Runs in a bundle."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bench import machine
from bench.gpu_peers import CLIP_S, Peer, Peers, Timing
from bench.gpu_rows import GpuRows
from bench.inputs import RATE_HZ
from bench.programs import Neume
from bench.table import figure, markdown
from bench.timing import progress

ROWS = ("agreement", "cqt", "networks", "training", "folder")
FOLDER_GOALS = {"harmonic": 10_000, "efficientnet": 5_000}
FRAME_S = 1024 / RATE_HZ


@dataclass
class Report:
    rows: list[list[str]] = field(default_factory=list)
    passed: bool = True

    def add(self, check: str, ours: str, peer: str = "", goal: str = "", met: bool = True) -> None:
        self.rows.append([check, ours, peer, goal and f"{goal}: {'met' if met else 'MISSED'}"])
        self.passed &= met
        progress("  " + "; ".join(filter(None, self.rows[-1])))

    def attempt(self, check: str, measure: Callable[[str], None]) -> None:
        """A check that fails does not lose the others."""
        try:
            measure(check)
        except SystemExit as error:
            progress(str(error))
            self.add(check, "failed", met=False)

    def compare(self, check: str, rate: float, unit: str, rivals: list[Timing], scale: float, goal: int = 0) -> None:
        """`scale` turns a rival's rate into `unit`."""
        if not rivals:
            return self.add(check, f"{figure(rate)} {unit}", "none ran")
        best = max(rivals, key=lambda timing: timing.rate)
        ratio = rate / (best.rate * scale)
        ours, peer = f"{figure(rate)} {unit}, {ratio:.2f}x the peer", f"{figure(best.rate * scale)}: {best}"
        return self.add(check, ours, peer, f"{goal}x" if goal else "", ratio >= goal)


@dataclass
class Checks:
    rows: GpuRows
    report: Report
    timings: list[Timing] = field(default_factory=list)

    def rivals(self, work: str) -> list[Timing]:
        return [timing for timing in self.timings if timing.peer.work == work]

    def cqt_error(self, check: str) -> None:
        error = self.rows.cqt_error()
        self.report.add(check, f"relative L2 error {error:.1e}", goal="1e-4", met=error <= 1e-4)

    def notes(self, model: str, check: str) -> None:
        f1, count = self.rows.note_agreement(model)
        self.report.add(check, f"COnPOff F1 {f1:.4f} on {count} notes", goal="0.98", met=f1 >= 0.98)

    def cqt(self, check: str) -> None:
        self.report.compare(check, self.rows.stage_speed("cqt"), "x real time", self.rivals("cqt"), CLIP_S, 5)

    def network(self, name: str, model: str, check: str) -> None:
        rate = self.rows.stage_speed("model", model=model) / FRAME_S
        if name == "efficientnet":
            self.report.compare(check, rate, "windows/s", self.rivals("inference"), 1, 3)
        else:
            self.report.add(check, f"{figure(rate)} frames/s")

    def training(self, batch: int, check: str) -> None:
        rate = 1 / self.rows.training_step_seconds(batch)
        rivals = [timing for timing in self.rivals("training") if timing.peer.batch == batch]
        eager = [timing for timing in rivals if timing.peer.way == "eager" and not timing.graphed]
        self.report.compare(f"{check}, against eager", rate, "steps/s", eager, 1 / batch, 3 if batch == 50 else 0)
        self.report.compare(f"{check}, against the best", rate, "steps/s", rivals, 1 / batch)

    def folder(self, model: str, kind: str, goal: int, check: str) -> None:
        speed = self.rows.folder_speed(model, kind)
        self.report.add(check, f"{figure(speed)} x real time", goal=figure(goal) if goal else "", met=speed >= goal)


def peers_of(arguments: argparse.Namespace) -> Iterator[Peer]:
    ways = ["eager"] if arguments.no_compile else ["torch.compile", "eager"]
    if "training" in arguments.only:
        yield from (Peer("training", way, batch) for way in ways for batch in arguments.training_batches)
    if "networks" in arguments.only:
        yield from (Peer("inference", way, batch) for way in ways for batch in arguments.batches)
    if "cqt" in arguments.only:
        yield from (Peer("cqt", way, clips) for way in ("CQT1992v2", "CQT2010v2") for clips in arguments.clips)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/gpu-check bench", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=ROWS, default=ROWS)
    for model in FOLDER_GOALS:
        add(f"--{model}", default=model, metavar="FILE", help="a checkpoint in place of the shipped one")
    add("--batches", nargs="*", type=int, default=[2048, 8192], help="of the inference peers")
    add("--training-batches", nargs="*", type=int, default=[50, 1024])
    add("--clips", nargs="*", type=int, default=[64], help=f"nnAudio's batches, in clips of {CLIP_S} s")
    add("--no-compile", action="store_true", help="leave out torch.compile, which takes most of the time")
    add("--ready-within", type=float, default=360, metavar="S", help="the time that the peers get to compile")
    add("--wait", action="store_true", help="time nothing until stdin ends")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="cpu is for rehearsals")
    add("--scale", type=float, default=1.0, help="multiplies the amount of work in Neume's timings")
    return parser.parse_args()


def run_checks(arguments: argparse.Namespace, checks: Checks, peers: Peers) -> None:
    attempt, only = checks.report.attempt, arguments.only
    models = {name: getattr(arguments, name) for name in FOLDER_GOALS}
    if "agreement" in only:
        attempt("CQT against the CPU", checks.cqt_error)
        for name, model in models.items():
            attempt(f"{name}, notes against the CPU", partial(checks.notes, model))
    if arguments.wait:
        sys.stdin.read()
    checks.timings = peers.measure(arguments.ready_within)
    for peer in peers.lost:
        checks.report.add(f"{peer.way}, {peer.work}, batch {peer.batch}", "", "did not finish", met=False)
    if "cqt" in only:
        attempt("Batched CQT", checks.cqt)
    for name, model in models.items() if "networks" in only else ():
        attempt(f"{name} network", partial(checks.network, name, model))
    for batch in arguments.training_batches if "training" in only else ():
        attempt(f"Training, batch {batch}", partial(checks.training, batch))
    for name, model in models.items() if "folder" in only else ():
        for kind, goal in (("wav", FOLDER_GOALS[name]), ("mp3", 0)):
            attempt(f"transcribe a folder, {name}, {kind.upper()}", partial(checks.folder, model, kind, goal))


def main() -> None:
    arguments = parse_arguments()
    bundle = Path(__file__).resolve().parent.parent
    if not (bundle / "timing.wav").exists():
        raise SystemExit("bench: this needs a bundle with songs: scripts/gpu-bundle BUILD_FOLDER BUNDLE SONG...")
    sys.path += map(str, bundle.glob("peers/*.whl"))
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "4")
    neume, report = Neume(bundle, len(machine.processors()), arguments.device), Report()
    print(machine.describe(neume.threads, ("torch", "timm")), neume.info(), sep="\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        checks = Checks(GpuRows(neume, bundle, Path(folder), arguments.scale), report)
        peers = Peers(peers_of(arguments), arguments.device)
        try:
            run_checks(arguments, checks, peers)
        finally:
            peers.stop()
            timings = [[t.peer.work, str(t), figure(1000 * t.step_s), figure(t.rate)] for t in checks.timings]
            print("", markdown(["Work", "Peer", "ms a step", "Windows or clips a second"], timings), sep="\n")
            print("", markdown(["Check", "Neume", "Peer", "Goal"], report.rows), sep="\n")
    sys.exit(not report.passed)


if __name__ == "__main__":
    main()
