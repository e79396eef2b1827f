#!/usr/bin/env python3
"""Writes random melodies in synthetic voices, each as a WAV and a TSV, for configs/harmonic-synthetic.yaml."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import signal
from scipy.io import wavfile

Floats = NDArray[np.float64]

RATE_HZ = 44100
CLIP_S = 15
LOWEST_FORMANTS_HZ, HIGHEST_FORMANTS_HZ = (280, 800, 2400, 3400), (900, 2500, 3100, 4200)


def melody(rng: np.random.Generator) -> Floats:
    """Rows of onset, offset and MIDI pitch."""
    notes, onset, centre, beat_s = [], rng.uniform(0, 0.6), rng.uniform(48, 73), rng.uniform(0.3, 0.7)
    pitch = centre
    while (offset := onset + beat_s * rng.choice([0.5, 0.5, 1, 1, 1, 1.5, 2, 3])) < CLIP_S:
        pitch = np.clip(pitch + rng.choice([-5, -4, -2, -2, -1, 0, 0, 0, 1, 2, 2, 3, 7]), centre - 8, centre + 8)
        notes.append((onset, offset, pitch))
        onset = offset + rng.choice([0, 0, 0, 0, 0.06, 0.12, 0.5])
    return np.array(notes)


def resonate(samples: Floats, hz: float, bandwidth_hz: float) -> Floats:
    radius = np.exp(-np.pi * bandwidth_hz / RATE_HZ)
    poles = [1, -2 * radius * np.cos(2 * np.pi * hz / RATE_HZ), radius**2]
    return np.asarray(signal.lfilter([sum(poles)], poles, samples))


def vowel(cycles: Floats, breath: float, rng: np.random.Generator) -> Floats:
    """Glottal pulses through four formants."""
    opening = cycles % 1 / rng.uniform(0.5, 0.85)
    samples = np.diff(np.where(opening < 1, opening**2 * (1 - opening), 0), prepend=0)
    samples += breath * samples.std() * rng.normal(size=len(samples))
    for hz in rng.uniform(LOWEST_FORMANTS_HZ, HIGHEST_FORMANTS_HZ):
        samples = resonate(samples, hz, rng.uniform(70, 160) + hz / 50)
    return samples


def sing(notes: Floats, rng: np.random.Generator) -> Floats:
    """One voice sings them all. A quarter of the voices hum, with a few falling partials."""
    vibrato, vibrato_hz, scoop, jitter, breath = rng.uniform([0, 4.5, 0, 0, 0], [0.5, 6.5, 1, 0.1, 0.15])
    attack_s, release_s, fade, hiss = rng.uniform([0.01, 0.01, 0, -0.1], [0.05, 0.06, 0.8, 0.2])
    partials = np.arange(1, rng.integers(4, 13)) ** -rng.uniform(0.7, 2) if rng.random() < 0.25 else None
    song, consonant = np.zeros(CLIP_S * RATE_HZ), np.hanning(RATE_HZ // 20)
    for onset, offset, pitch in notes:
        start, time = int(onset * RATE_HZ), np.arange(0, offset - onset - 0.02 * (hiss > 0), 1 / RATE_HZ)
        waver = vibrato * np.minimum(time / rng.uniform(0.01, 0.4), 1) * np.sin(2 * np.pi * vibrato_hz * time)
        waver += np.interp(time * 40, np.arange(100), rng.normal(0, jitter, 100)) - scoop * np.exp(-time / 0.03)
        cycles = np.cumsum(440 * 2 ** ((pitch + waver - 69) / 12)) / RATE_HZ
        if partials is None:
            tone = vowel(cycles, breath, rng)
        else:
            tone = np.asarray(partials @ np.sin(2 * np.pi * np.outer(np.arange(1, len(partials) + 1), cycles)))
        shape = np.minimum(np.minimum(time / attack_s, time[::-1] / release_s), 1) / (1 + fade * time)
        song[start : start + len(time)] += rng.uniform(0.6, 1) * shape * tone / np.abs(tone).max()
        if hiss > 0 and start > len(consonant):
            noise = resonate(rng.normal(size=len(consonant)), rng.uniform(2000, 6000), 1500)
            song[start - len(consonant) : start] += hiss * consonant * noise / np.abs(noise).max()
    return song / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    folder = parser.parse_args().folder
    if folder.exists():
        parser.error(f"{folder} exists already")
    folder.mkdir(parents=True)
    for clip in range(160):
        rng = np.random.default_rng(clip)
        notes = melody(rng)
        wavfile.write(folder / f"{clip}.wav", RATE_HZ, sing(notes, rng).astype(np.float32))
        np.savetxt(folder / f"{clip}.tsv", notes, "%.4f", "\t")


if __name__ == "__main__":
    main()
