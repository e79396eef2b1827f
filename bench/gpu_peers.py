"""PyTorch's ways of running and training EfficientNet-b0, and nnAudio's CQTs. Each waits in a process of its own."""

import multiprocessing
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from bench.inputs import RATE_HZ
from bench.timing import best_seconds, progress

Step = Callable[[], object]
CLIP_S = 30


@dataclass(frozen=True)
class Peer:
    work: str  # inference, training or cqt
    way: str  # eager, torch.compile, or a class of nnAudio
    batch: int  # windows, or clips of CLIP_S


@dataclass(frozen=True)
class Timing:
    peer: Peer
    graphed: bool
    step_s: float

    def __str__(self) -> str:
        return f"{self.peer.way}{' in a CUDA graph' if self.graphed else ''}, batch {self.peer.batch}"

    @property
    def rate(self) -> float:
        return self.peer.batch / self.step_s


def network_step(peer: Peer, device: str) -> Step:
    """In bf16 and channels-last. Training is the paper's: its loss, and Adam."""
    import timm
    import torch

    from bench.torch_networks import paper_loss

    network: Any = timm.create_model("efficientnet_b0", in_chans=1, num_classes=18)
    network = network.to(device, memory_format=torch.channels_last)
    windows = torch.rand(peer.batch, 1, 168, 11, device=device).to(memory_format=torch.channels_last)
    compiles = peer.way == "torch.compile"
    if peer.work == "inference":
        torch.set_grad_enabled(False)
        network, windows = network.eval().bfloat16().requires_grad_(False), windows.bfloat16()
        forward = torch.compile(network, dynamic=False, options={"freezing": True}) if compiles else network
        return lambda: forward(windows)

    onset, silence = (torch.randint(2, [peer.batch], device=device).float() for _ in range(2))
    semitone = torch.randint(48, [peer.batch], device=device)
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-4, fused=True, capturable=device == "cuda")

    def loss(windows: torch.Tensor) -> torch.Tensor:
        with torch.autocast(device, torch.bfloat16, cache_enabled=False):
            logits = network(windows).float()
        return paper_loss(logits, onset, silence, semitone)

    loss_of = torch.compile(loss, dynamic=False) if compiles else loss

    def step() -> None:
        optimiser.zero_grad()
        loss_of(windows).backward()
        optimiser.step()

    return step


def cqt_step(peer: Peer, device: str) -> Step:
    import torch
    from nnAudio import features

    torch.set_grad_enabled(False)
    settings = {"sr": RATE_HZ, "hop_length": 1024, "fmin": 65.406, "n_bins": 168, "bins_per_octave": 24}
    transform = getattr(features, peer.way)(**settings, verbose=False).to(device)
    clips = torch.rand(peer.batch, CLIP_S * RATE_HZ, device=device) - 0.5
    return lambda: transform(clips)


def serve(peer: Peer, device: str, pipe: Connection) -> None:
    """Warms up, says so, and on being told times the step: as it is, and then as a CUDA graph."""
    import torch

    warnings.simplefilter("ignore")
    torch.backends.cudnn.benchmark = True
    on_gpu = device == "cuda"
    if on_gpu:
        torch.cuda.set_stream(torch.cuda.Stream())  # A graph cannot be captured on the default stream.
    step = (cqt_step if peer.work == "cqt" else network_step)(peer, device)

    def finish(step: Step, repeats: int) -> None:
        for _ in range(repeats):
            step()
        if on_gpu:
            torch.cuda.synchronize()

    def seconds(step: Step, repeats: int = 4) -> float:
        return best_seconds(lambda: finish(step, repeats), budget_s=0.25) / repeats

    finish(step, 3)
    torch.cuda.empty_cache()
    pipe.send(None)
    pipe.recv()
    finish(step, 1)
    timings = [Timing(peer, False, seconds(step))]
    if on_gpu and peer.work != "cqt":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            step()
        timings.append(Timing(peer, True, seconds(graph.replay)))
    pipe.send(timings)


class Peers:
    """Starts them all at once, since compiling takes minutes, and times them one at a time."""

    def __init__(self, peers: Iterable[Peer], device: str) -> None:
        context = multiprocessing.get_context("spawn")
        self.started = time.monotonic()
        self.waiting = {}
        self.lost: list[Peer] = []
        for peer in peers:
            ours, theirs = context.Pipe()
            process = context.Process(target=serve, args=(peer, device, theirs))
            process.start()
            theirs.close()
            self.waiting[peer] = process, ours

    def receive(self, peer: Peer, timeout_s: float) -> Any:
        """A peer that fails or is late is stopped, and joins `lost`."""
        process, pipe = self.waiting[peer]
        try:
            if pipe.poll(max(0, timeout_s)):
                return pipe.recv()
            progress(f"{peer} ran out of time")
        except EOFError:
            progress(f"{peer} failed")
        process.kill()
        del self.waiting[peer]
        self.lost.append(peer)
        return []

    def measure(self, ready_within_s: float) -> list[Timing]:
        for peer in list(self.waiting):
            self.receive(peer, self.started + ready_within_s - time.monotonic())
        progress(f"the peers were ready after {time.monotonic() - self.started:.0f} s")
        timings = []
        for peer, (process, pipe) in list(self.waiting.items()):
            pipe.send(None)
            timings += self.receive(peer, 60)
            process.kill()
            process.join()
        return timings

    def stop(self) -> None:
        for process, _ in self.waiting.values():
            process.kill()
