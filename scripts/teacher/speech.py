"""What a Whisper encoder makes of singing, on the frames of Neume's CQT."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import WhisperFeatureExtractor, WhisperModel

RATE_HZ = 16000
FRAME_S = 1024 / 44100
# Whisper hears windows of 30 s, and gives a step every 20 ms. The steps near a window's ends lack context.
STEP_SAMPLES, WINDOW_STEPS, MARGIN_STEPS = 320, 1500, 50
KEPT_STEPS = WINDOW_STEPS - 2 * MARGIN_STEPS
# Early layers hold the sounds of speech and when they change; later ones drift towards words.
LAYERS = 5


def encode(samples: NDArray[np.float32], model: str) -> Tensor:
    """[steps, width], each column of unit spread, and without what a step owes to its place in its window."""
    extractor = WhisperFeatureExtractor.from_pretrained(model)
    encoder = WhisperModel.from_pretrained(model).encoder
    encoder.layers = encoder.layers[:LAYERS]
    encoder.layer_norm = torch.nn.LayerNorm(encoder.config.d_model, elementwise_affine=False)
    padded = np.pad(samples, (MARGIN_STEPS * STEP_SAMPLES, 0))
    starts = range(0, len(samples), KEPT_STEPS * STEP_SAMPLES)
    steps = torch.empty(len(starts), KEPT_STEPS, encoder.config.d_model)
    with torch.no_grad():
        for kept, start in zip(steps, starts, strict=True):
            window = padded[start : start + WINDOW_STEPS * STEP_SAMPLES]
            mels = extractor(window, sampling_rate=RATE_HZ, return_tensors="pt").input_features
            kept.copy_(encoder(mels).last_hidden_state[0, MARGIN_STEPS:-MARGIN_STEPS])
    steps = steps.sub_(steps.mean(0)).flatten(0, 1)
    return steps.div_(steps.std(0))


def speech_features(recordings: list[NDArray[np.float32]], model: str) -> list[Tensor]:
    """[frames, width] for each recording. They are heard end to end, since most are shorter than a window."""
    lengths = [len(samples) // STEP_SAMPLES + 2 for samples in recordings]
    joined = [
        np.pad(0.7 * samples / np.abs(samples).max(), (0, length * STEP_SAMPLES - len(samples)))
        for samples, length in zip(recordings, lengths, strict=True)
    ]
    features = []
    parts = encode(np.concatenate(joined), model)[: sum(lengths)].split(lengths)
    for samples, steps in zip(recordings, parts, strict=True):
        place = torch.arange(1 + int(len(samples) / RATE_HZ / FRAME_S)) * (FRAME_S * RATE_HZ / STEP_SAMPLES)
        before = place.long()
        features.append(steps[before].lerp(steps[before + 1], place.frac().unsqueeze(1)).half())
    return features


def main_axes(centred: Tensor, count: int) -> Tensor:
    """[width, count]: the principal axes of these rows, half whitened so that no few outweigh the rest."""
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
    scaled: Tensor = axes[:, -count:] / variances[-count:] ** 0.25
    return scaled / (centred @ scaled).std()
