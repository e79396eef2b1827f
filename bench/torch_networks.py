"""`harmonic` and `separator` as one would write them in PyTorch, to load Neume's checkpoints, and the notes' losses."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

PITCH_BINS = 104
PARTIALS = (1 / 3, 0.5, 2 / 3, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10, 12)
POOL_OFFSETS, MOTION_OFFSETS = (-6, -3, 0, 3, 6), (-8, -4, -2, -1, 1, 2, 4)


class Layer(nn.Module):
    def __init__(self, convolution: nn.Conv2d | nn.ConvTranspose2d) -> None:
        super().__init__()
        self.conv, self.bn = convolution, nn.BatchNorm2d(convolution.out_channels)

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(self.bn(self.conv(maps)), inplace=True)


def same_size(inputs: int, outputs: int, frames: int = 1, bins: int = 1, dilation: int = 1) -> Layer:
    padding = (frames // 2 * dilation, bins // 2)
    return Layer(nn.Conv2d(inputs, outputs, (frames, bins), padding=padding, dilation=(dilation, 1), bias=False))


def neighbours(values: Tensor, offsets: Sequence[int]) -> Tensor:
    padded = functional.pad(values, (0, 0, -offsets[0], offsets[-1]))
    return torch.stack([padded.narrow(1, offset - offsets[0], values.size(1)) for offset in offsets], 2)


class Harmonic(nn.Module):
    """With centred filters. Maps take the memory format `layout`."""

    sources: Tensor

    def __init__(self, settings: dict[str, list[int]], layout: torch.memory_format) -> None:
        super().__init__()
        [channels], [width], [self.compression] = settings["channels"], settings["width"], settings["compression"]
        self.layout = layout
        shapes = enumerate(zip(settings["pitch_bin_taps"], settings["pitch_dilations"], strict=True))
        self.pitch = nn.ModuleList(same_size(channels if i else 16, channels, 3, *shape) for i, shape in shapes)
        self.readout = nn.Linear(channels, 1, bias=False)
        self.from_pitch = same_size(len(POOL_OFFSETS) * (channels + 16) + 16, width)
        self.from_spectrum = same_size(176, width)
        self.time = nn.ModuleList(same_size(width, width, 3, 1, dilation) for dilation in settings["time_dilations"])
        self.output = nn.Linear(width, 2)
        self.emphasis = nn.Linear(width, 1)  # Unused, as the benchmark's loss leaves it out.
        if teacher_features := settings["teacher_features"][0]:
            self.features = nn.Linear(width, teacher_features)  # Unused, as the benchmark has no teacher.
        bins = torch.arange(PITCH_BINS).unsqueeze(1)
        shifted = bins + torch.tensor([round(24 * math.log2(partial)) for partial in PARTIALS])
        sources = torch.cat([shifted.where(shifted >= 0, 168).clamp(max=168), 176 + bins], 1)
        self.register_buffer("sources", sources.flatten(), persistent=False)

    def as_maps(self, values_btfc: Tensor) -> Tensor:
        return values_btfc.permute(0, 3, 1, 2).contiguous(memory_format=self.layout)

    def forward(self, frames_btf: Tensor) -> tuple[Tensor, Tensor]:
        """The onset and silence logits, and the log salience."""
        clips, frames, _ = frames_btf.shape
        bins = torch.arange(PITCH_BINS, dtype=torch.float32)
        spectrum = functional.pad(torch.log1p(self.compression * frames_btf) / math.log1p(self.compression), (0, 8))
        stack = torch.cat([spectrum, (bins / PITCH_BINS).expand(clips, frames, -1)], 2).flatten(0, 1)
        stack = stack.index_select(1, self.sources).view(clips, frames, PITCH_BINS, -1)

        maps = self.as_maps(stack)
        for i, layer in enumerate(self.pitch):
            maps = maps + layer(maps) if i else layer(maps)
        features = maps.permute(0, 2, 3, 1)
        log_salience = self.readout(features).squeeze(3).log_softmax(2, torch.float32)
        salience = log_salience.detach().exp()
        near = salience * ((bins - salience.argmax(2, keepdim=True)).abs() <= 2)
        confidence = near.sum(2, keepdim=True)
        pitch = (near * bins).sum(2, keepdim=True) / confidence

        weights = neighbours(salience, POOL_OFFSETS)
        pooled = torch.cat([weights @ features, weights @ stack], 3).flatten(2)
        step = neighbours(pitch, MOTION_OFFSETS) - pitch.unsqueeze(2)
        motion = torch.cat([step / (1 + step.abs()), step.abs() / (4 + step.abs())], 3).flatten(2)
        followed = torch.cat([pooled, pitch / PITCH_BINS, confidence, motion], 2)
        state = self.from_pitch(self.as_maps(followed.unsqueeze(2)))
        state = state + self.from_spectrum(self.as_maps(spectrum.unsqueeze(2)))
        for layer in self.time:
            state = state + layer(state)
        return self.output(state.squeeze(3).transpose(1, 2)).float(), log_salience


class Separator(nn.Module):
    """Maps take the memory format `layout`."""

    def __init__(self, settings: dict[str, list[int]], layout: torch.memory_format) -> None:
        super().__init__()
        (top, middle, bottom), [width] = settings["channels"], settings["width"]
        self.layout = layout
        self.first, self.last = same_size(8, top, 3, 3), same_size(top, top, 3, 3)
        self.down1 = Layer(nn.Conv2d(top, middle, 4, 2, 1, bias=False))
        self.down2 = Layer(nn.Conv2d(middle, bottom, (3, 4), (1, 2), 1, bias=False))
        self.squeeze, self.expand = same_size(32 * bottom, width), same_size(width, 32 * bottom)
        self.time = [same_size(width, width, 3, 1, dilation) for dilation in settings["dilations"]]
        for i, layer in enumerate(self.time):
            self.add_module(f"time{i}", layer)
        self.up2 = Layer(nn.ConvTranspose2d(bottom, middle, (3, 4), (1, 2), 1, bias=False))
        self.up1 = Layer(nn.ConvTranspose2d(middle, top, 4, 2, 1, bias=False))
        self.output = nn.Conv2d(2 * top, 8, 1)

    def with_bands(self, maps: Tensor, bands: int) -> Tensor:
        regrouped = maps.permute(0, 2, 3, 1).reshape(maps.size(0), maps.size(2), bands, -1)
        return regrouped.permute(0, 3, 1, 2).contiguous(memory_format=self.layout)

    def forward(self, power_btf: Tensor) -> Tensor:
        """The mask."""
        level = functional.avg_pool1d(power_btf.mean(2).unsqueeze(1), 49, 1, 24, count_include_pad=False)
        magnitude = (power_btf / (level.transpose(1, 2) + 1e-30)).sqrt_().unflatten(2, (128, -1))
        compressed = torch.cat([(300 * magnitude).add_(1).log_().div_(3), magnitude.sqrt()], 3)
        top = self.first(self.with_bands(compressed.permute(0, 3, 1, 2), 128))
        middle = self.down1(top)
        bottom = self.down2(middle)
        state = self.squeeze(self.with_bands(bottom, 1))
        for layer in self.time:
            state = state + layer(state)
        maps = self.up2(self.with_bands(self.expand(state), 32) + bottom) + middle
        logits: Tensor = self.output(self.with_bands(self.last(self.up1(maps) + top), 64))
        return logits.permute(0, 2, 3, 1).flatten(2).float().sigmoid()


def boundary_loss(logits: Tensor, onset: Tensor, silence: Tensor) -> Tensor:
    of_onsets = functional.binary_cross_entropy_with_logits(logits[..., 0], onset, pos_weight=logits.new_full([], 15))
    return of_onsets + functional.binary_cross_entropy_with_logits(logits[..., 1], silence)


def sounding_mean(losses: Tensor, silence: Tensor) -> Tensor:
    return (losses * (1 - silence)).sum() / (1 - silence).sum().clamp(min=1)


def paper_loss(logits: Tensor, onset: Tensor, silence: Tensor, semitone: Tensor) -> Tensor:
    """`semitone` counts from C2."""
    pitch = functional.cross_entropy(logits[:, 2:14], semitone % 12, reduction="none")
    pitch = pitch + functional.cross_entropy(logits[:, 14:], semitone // 12, reduction="none")
    return boundary_loss(logits, onset, silence) + sounding_mean(pitch, silence)
