"""timm's EfficientNet-b0 on the CPU, in each way of running it that might be the fastest."""

import copy
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch

from bench.machine import has_bf16
from bench.peers import Floats, onnx_session
from bench.timing import best_seconds, progress

TORCH_BATCHES = (32, 64, 128, 256, 512)
ONNX_BATCHES = (1, 4, 8, 16, 32, 64, 128)
TRIAL_WINDOWS = 256


@dataclass(frozen=True)
class Runner:
    name: str
    forward: Callable[[Floats], object]
    batch: int
    callers: int = 1
    fixed_batch: bool = False

    def __str__(self) -> str:
        return f"{self.name}, batch {self.batch}"

    def run_batch(self, windows: Floats, first: int) -> None:
        if self.fixed_batch:  # Overlap the batch before, since another size would compile again.
            first = min(first, len(windows) - self.batch)
        self.forward(np.array(windows[first : first + self.batch], order="C"))

    def __call__(self, windows: Floats) -> None:
        firsts = range(0, len(windows), self.batch)
        if self.callers == 1:
            for first in firsts:
                self.run_batch(windows, first)
        else:
            with ThreadPoolExecutor(self.callers) as pool:
                list(pool.map(partial(self.run_batch, windows), firsts))


def make_network(windows: Floats) -> torch.nn.Module:
    """Random weights, with batch norm fitted to `windows` so that activations do not sink into slow subnormals."""
    torch.manual_seed(0)
    network: torch.nn.Module = timm.create_model("efficientnet_b0", in_chans=1, num_classes=18, bn_momentum=1.0)
    with torch.no_grad():
        network.train()(torch.tensor(windows[:: max(1, len(windows) // 64)]))
    return network.eval().requires_grad_(False)


def as_input(windows: Floats, dtype: torch.dtype) -> torch.Tensor:
    return torch.from_numpy(windows).to(dtype, memory_format=torch.channels_last)


def torch_forward(network: Callable[[torch.Tensor], object], dtype: torch.dtype, windows: Floats) -> object:
    with torch.no_grad():
        return network(as_input(windows, dtype))


def torch_runners(network: torch.nn.Module, example: Floats, compile_batches: Sequence[int]) -> Iterator[list[Runner]]:
    dtypes = {"fp32": torch.float32} | ({"bf16": torch.bfloat16} if has_bf16() else {})
    for precision, dtype in dtypes.items():
        eager = copy.deepcopy(network).to(dtype).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        frozen = torch.jit.freeze(torch.jit.trace(eager, as_input(example, dtype), check_trace=False))
        for way, module in (("eager", eager), ("TorchScript frozen", frozen)):
            name = f"PyTorch {way}, channels-last, {precision}"
            yield [Runner(name, partial(torch_forward, module, dtype), batch) for batch in TORCH_BATCHES]
    if compile_batches:
        progress("  torch.compile, which takes minutes the first time")
        compiled = torch.compile(eager, dynamic=False, options={"freezing": True})
        name, forward = f"torch.compile frozen, channels-last, {precision}", partial(torch_forward, compiled, dtype)
        yield [Runner(name, forward, batch, fixed_batch=True) for batch in compile_batches]


def onnx_runners(network: torch.nn.Module, example: Floats, threads: int, folder: Path) -> Iterator[list[Runner]]:
    path = folder / "efficientnet.onnx"
    inputs = (torch.from_numpy(example),)
    torch.onnx.export(network, inputs, path, input_names=["x"], dynamic_axes={"x": {0: "batch"}}, dynamo=False)

    def runners(name: str, callers: int) -> list[Runner]:
        session = onnx_session(path, threads // callers)
        return [Runner(name, lambda x: session.run(None, {"x": x}), batch, callers) for batch in ONNX_BATCHES]

    yield runners("ONNX Runtime", 1)
    if threads > 1:
        yield runners("ONNX Runtime, a batch on each thread", threads)


def windows_per_second(runner: Runner, windows: Floats) -> float:
    batch = runner.batch * runner.callers
    trial = np.resize(windows, (batch * max(1, TRIAL_WINDOWS // batch), *windows.shape[1:]))
    for _ in range(2):  # TorchScript optimises on the second call.
        runner(trial[:batch])
    return len(trial) / best_seconds(lambda: runner(trial), budget_s=0.7)


def rank(windows: Floats, threads: int, compile_batches: Sequence[int], folder: Path) -> list[tuple[float, Runner]]:
    """Each way at its best batch size, with its windows a second, fastest first."""
    torch.set_num_threads(threads)
    network, example = make_network(windows), np.array(windows[:2], order="C")
    ranking = []
    with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated, and still a contender.
        for ways in (onnx_runners(network, example, threads, folder), torch_runners(network, example, compile_batches)):
            for runners in ways:
                trials = [(windows_per_second(runner, windows), runner) for runner in runners]
                progress(f"  {runners[0].name}: " + ", ".join(f"{rate:.0f}/s at {r.batch}" for rate, r in trials))
                ranking.append(max(trials, key=lambda trial: trial[0]))
    return sorted(ranking, key=lambda trial: -trial[0])
