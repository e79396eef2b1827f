"""PyTorch training Neume's networks on the CPU, in each way that might be the fastest.

The whole song lies in memory, ready for the network, and a batch is gathered from it by index.
"""

import ctypes
import itertools
import json
import platform
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor

from bench import peers
from bench.inputs import RATE_HZ
from bench.machine import has_bf16
from bench.timing import best_seconds, progress
from bench.torch_networks import PITCH_BINS, Harmonic, Separator, boundary_loss, paper_loss, sounding_mean
from bench.training import STRETCHES, Recipe

Forward = Callable[[Tensor], Any]
STFT_WINDOW, STFT_HOP, MASK_BINS = 3072, 1024, 512


@dataclass(frozen=True)
class Way:
    channels_last: bool
    bf16: bool
    compiled: bool = False

    def __str__(self) -> str:
        layout = "channels-last" if self.channels_last else "channels-first"
        return f"{'torch.compile' if self.compiled else 'PyTorch eager'}, {layout}, {'bf16' if self.bf16 else 'fp32'}"

    @property
    def layout(self) -> torch.memory_format:
        return torch.channels_last if self.channels_last else torch.contiguous_format


def keep_freed_memory() -> None:
    """The settings of glibc's allocator that `neume train` makes."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def load_network(checkpoint: Path, layout: torch.memory_format) -> Any:
    with safe_open(checkpoint, "pt") as file:
        metadata = json.loads(file.metadata()["neume"])
    settings = {name: [int(value) for value in values] for name, values in metadata["hyperparameters"].items()}
    network: Any
    if metadata["architecture"] == "efficientnet":
        network = timm.create_model("efficientnet_b0", in_chans=1, num_classes=18)
    else:
        network = {"harmonic": Harmonic, "separator": Separator}[metadata["architecture"]](settings, layout)
    network.load_state_dict(load_file(checkpoint))
    return network.to(memory_format=layout)


class Song:
    """A method for each architecture draws a batch and returns its loss."""

    def __init__(self, path: Path) -> None:
        self.samples = torch.from_numpy(peers.load(path))
        self.frames = torch.from_numpy(peers.paper_windows(path)[:, 0, :, 5].copy())
        second = torch.arange(len(self.frames)) * peers.HOP_SAMPLES / RATE_HZ
        self.onset = (second.floor().diff(prepend=-torch.ones(1)) > 0).float()
        self.silence, self.semitone = (second.frac() > 0.6).float(), 12 + second.long() % 24

    def crops(self, count: int, frames: int) -> Tensor:
        return torch.randint(len(self.frames) - frames, [count, 1]) + torch.arange(frames)

    def efficientnet(self, forward: Forward, recipe: Recipe, way: Way) -> Tensor:
        rows = self.crops(recipe.batch, 11)
        windows = self.frames[rows].transpose(1, 2).unsqueeze(1).contiguous(memory_format=way.layout)
        centre = rows[:, 5]
        return paper_loss(forward(windows).float(), self.onset[centre], self.silence[centre], self.semitone[centre])

    def harmonic(self, forward: Forward, recipe: Recipe, way: Way) -> Tensor:
        rows = self.crops(recipe.batch, recipe.frames)
        logits, log_salience = forward(self.frames[rows])
        target = (-0.5 * ((torch.arange(PITCH_BINS) - 2 * self.semitone[rows].unsqueeze(2)) / 0.7).square()).softmax(2)
        pitch = sounding_mean(-(target * log_salience).sum(2), self.silence[rows])
        return boundary_loss(logits, self.onset[rows], self.silence[rows]) + pitch

    def spectra(self, recipe: Recipe) -> Tensor:
        crops = self.samples.unfold(0, (recipe.frames - 1) * STFT_HOP + STFT_WINDOW, 1)
        pieces = crops[torch.randint(len(crops), [recipe.batch])].unfold(1, STFT_WINDOW, STFT_HOP)
        return torch.view_as_real(torch.fft.rfft(pieces * torch.hann_window(STFT_WINDOW))[..., :MASK_BINS])

    def separator(self, forward: Forward, recipe: Recipe, way: Way) -> Tensor:
        voice = self.spectra(recipe)
        mix = voice + self.spectra(recipe) * (0.5 + torch.rand(recipe.batch, 1, 1, 1))
        power = mix[..., 0].square() + mix[..., 1].square()
        mask = forward(power)
        error = (mask * mix[..., 0] - voice[..., 0]).square() + (mask * mix[..., 1] - voice[..., 1]).square() + 1e-6
        by_power = error.mean((1, 2)) / (power + 1e-6).mean((1, 2))
        by_magnitude = error.sqrt().mean((1, 2)) / (power + 1e-6).sqrt().mean((1, 2))
        loss: Tensor = (5 * (by_power + 0.005).log10() + 10 * (by_magnitude + 0.07).log10()).mean()
        return loss


def step_seconds(song: Song, recipe: Recipe, checkpoint: Path, way: Way, stretch: int) -> float:
    """By the rule of `Training.step_seconds`, after a step to warm up."""
    network = load_network(checkpoint, way.layout)
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-4, fused=True)
    forward = torch.autocast("cpu", torch.bfloat16, enabled=way.bf16)(
        torch.compile(network, dynamic=False) if way.compiled else network
    )

    def take(steps: int) -> None:
        for _ in range(steps):
            optimiser.zero_grad()
            getattr(song, recipe.architecture)(forward, recipe, way).backward()
            optimiser.step()

    take(1)
    return min(best_seconds(lambda: take(stretch), budget_s=0) for _ in range(STRETCHES)) / stretch


def rank(song: Song, recipe: Recipe, checkpoint: Path, stretch: int, compiles: bool) -> list[tuple[float, Way]]:
    """Each way with the seconds of its step, fastest first. Only the fastest eager way is compiled."""
    keep_freed_memory()
    ranking: list[tuple[float, Way]] = []

    def add(way: Way) -> None:
        progress(f"  {recipe.architecture}: {way}")
        ranking.append((step_seconds(song, recipe, checkpoint, way, stretch), way))
        ranking.sort(key=lambda trial: trial[0])

    for channels_last, bf16 in itertools.product({True, False}, {False, has_bf16()}):
        add(Way(channels_last, bf16))
    if compiles:
        add(Way(ranking[0][1].channels_last, ranking[0][1].bf16, compiled=True))
    return ranking
