"""A network from speech features to onsets and silence, in the manner of whichever labellers it is asked for."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from speech import FRAME_S
from torch import Tensor, nn
from torch.nn import functional

WIDTH, DILATIONS = 128, (1, 2, 4, 8, 2, 1)
CROP_FRAMES, SPEEDS = 128, (0.85, 1.25)
LEARNING_RATE, WARMUP_STEPS = 6e-3, 30
# As in configs/harmonic.yaml.
ONSET_SIGMA_FRAMES, ONSET_WEIGHT, POSITIVE_WEIGHT = 1.1, 3, 2


@dataclass
class Example:
    features: Tensor
    notes: NDArray[np.float64]  # Rows that start with onset and offset.

    def crop(self, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Features at a random place and speed, and their onset and silence targets."""
        speed = np.exp(rng.uniform(*np.log(SPEEDS)))
        start = rng.uniform(0, max(0, len(self.features) - CROP_FRAMES * speed))
        places = (start + speed * np.arange(CROP_FRAMES)).clip(max=len(self.features) - 1)[:, None]
        onsets, offsets = self.notes.T[:2] / FRAME_S
        onset = np.exp(-0.5 * (np.abs(places - onsets).min(1) / speed / ONSET_SIGMA_FRAMES) ** 2)
        silence = ~((places + 0.5 >= onsets) & (places + 0.5 < offsets)).any(1)
        return self.features[places[:, 0].round().astype(int)], torch.tensor(np.stack([onset, silence], 1)).float()


class Layer(nn.Module):
    def __init__(self, inputs: int, offsets: tuple[int, ...]) -> None:
        super().__init__()
        self.offsets = offsets
        self.linear, self.norm = nn.Linear(inputs * len(offsets), WIDTH, bias=False), nn.BatchNorm1d(WIDTH)

    def forward(self, values_btc: Tensor) -> Tensor:
        reach = max(self.offsets)
        padded = functional.pad(values_btc, (0, 0, reach, reach))
        taps = torch.cat([padded.narrow(1, reach + offset, values_btc.size(1)) for offset in self.offsets], 2)
        return functional.dropout(self.norm(self.linear(taps).mT).mT.relu(), 0.25, self.training)


class Labeller(nn.Module):
    def __init__(self, inputs: int, manners: int) -> None:
        super().__init__()
        self.first = Layer(inputs, (0,))
        self.manners = nn.Parameter(torch.zeros(manners, WIDTH))
        self.layers = nn.ModuleList(Layer(WIDTH, (-dilation, 0, dilation)) for dilation in DILATIONS)
        self.output = nn.Linear(WIDTH, 2)

    def forward(self, features_btc: Tensor, manners_b: Tensor) -> Tensor:
        state = self.first(functional.dropout(features_btc.float(), 0.2, self.training))
        state = state + self.manners[manners_b].unsqueeze(1)
        for layer in self.layers:
            state = state + layer(state)
        logits: Tensor = self.output(state)
        return logits

    @torch.no_grad()
    def targets(self, features_tc: Tensor, manner: int) -> Tensor:
        """[frames, 2]: onset and silence, with the loss's favour for onsets taken out again."""
        logits = self.forward(features_tc.unsqueeze(0), torch.tensor([manner]))[0]
        return (logits - torch.tensor([POSITIVE_WEIGHT, 1]).log()).sigmoid()


def train_labeller(examples: list[list[Example]], crops: list[int], steps: int, seed: int) -> Labeller:
    """A batch has `crops[m]` crops of `examples[m]`, whose labels are in manner `m`."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = Labeller(examples[0][0].features.size(1), len(examples))
    matrices = [weight for name, weight in network.named_parameters() if ".linear." in name]
    others = [weight for name, weight in network.named_parameters() if ".linear." not in name]
    optimisers = (
        torch.optim.Muon(matrices, weight_decay=0.2, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(others),
    )
    manners = torch.repeat_interleave(torch.tensor(crops))
    for step in range(steps):
        batch = [examples[manner][rng.integers(len(examples[manner]))].crop(rng) for manner in manners]
        features, targets = (torch.stack(part) for part in zip(*batch, strict=True))
        losses = functional.binary_cross_entropy_with_logits(
            network(features, manners), targets, pos_weight=torch.tensor([POSITIVE_WEIGHT, 1]), reduction="none"
        )
        network.zero_grad()
        (losses * torch.tensor([ONSET_WEIGHT, 1])).sum(2).mean().backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / WARMUP_STEPS, 1 - step / steps)
            optimiser.step()
    return network.eval()
