#!/usr/bin/env python3
"""Writes random melodies in synthetic voices and plain tones, each as a WAV and a TSV, to train on."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import signal
from scipy.io import wavfile

Floats = NDArray[np.float64]

RATE_HZ = 44100
CLIPS = 900
SHORTEST_S, LONGEST_S = 0.4, 10
LOWEST_FORMANTS_HZ, HIGHEST_FORMANTS_HZ = (280, 800, 2400, 3400), (900, 2500, 3100, 4200)


def melody(clip_s: float, rng: np.random.Generator) -> Floats:
    """Rows of onset, offset and MIDI pitch. Some melodies start on the first sample, and some last to the final one."""
    before_s, after_s = rng.uniform(0, min(0.6, clip_s / 3), 2) * (rng.random(2) < 0.7)
    onset, end_s = before_s, clip_s - after_s
    notes, centre, beat_s = [], rng.uniform(44, 77), rng.uniform(0.3, 0.7)
    gaps_s = [0, 0, 0, 0, 0.06, 0.12, 0.5] if rng.random() < 0.6 else [rng.uniform(0, 0.2)]
    pitch = centre
    while onset < end_s:
        offset = onset + beat_s * rng.choice([0.5, 0.5, 1, 1, 1, 1.5, 2, 3, 5])
        offset = end_s if offset > end_s - 0.1 else offset
        pitch = np.clip(
            pitch + rng.choice([-7, -5, -4, -2, -2, -1, 0, 0, 0, 1, 2, 2, 3, 4, 7, 12]), centre - 7, centre + 7
        )
        if offset - onset > 0.08:
            notes.append((onset, offset, pitch))
        onset = offset + rng.choice(gaps_s)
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


def sing(notes: Floats, clip_s: float, rng: np.random.Generator) -> Floats:
    """One voice sings them all: on vowels, or as a plain tone of falling partials that may be dead steady."""
    plain = rng.random() < 0.6
    life = rng.uniform([0, 0, 0, -0.1], [0.5, 1, 0.1, 0.2]) * (rng.random(4) < ([0.5, 0.1, 0.1, 0.1] if plain else 0.8))
    vibrato, scoop, jitter, hiss = life
    vibrato_hz, breath, attack_s, release_s, fade = rng.uniform(
        [4.5, 0, 0.003, 0.003, -0.8], [6.5, 0.15, 0.05, 0.07, 0.8]
    )
    partials = np.arange(1, 1 + int(25 ** rng.random())) ** -rng.uniform(0.5, 2.5)
    song, consonant = np.zeros(round(clip_s * RATE_HZ) + 1), np.hanning(RATE_HZ // 20)
    for onset, offset, pitch in notes:
        start, time = int(onset * RATE_HZ), np.arange(0, offset - onset - 0.02 * (hiss > 0), 1 / RATE_HZ)
        waver = vibrato * np.minimum(time / rng.uniform(0.01, 0.4), 1) * np.sin(2 * np.pi * vibrato_hz * time)
        waver += np.interp(time * 40, np.arange(200), rng.normal(0, jitter, 200)) - scoop * np.exp(-time / 0.03)
        hz = 440 * 2 ** ((pitch + waver - 69) / 12)
        cycles = np.cumsum(hz) / RATE_HZ
        if plain:
            kept = partials[: int(RATE_HZ / 2 / hz.max())]
            tone = np.asarray(kept @ np.sin(2 * np.pi * np.outer(np.arange(1, len(kept) + 1), cycles)))
        else:
            tone = vowel(cycles, breath, rng)
        shape = np.minimum(np.minimum(time / attack_s, time[::-1] / release_s), 1) / (1 + max(fade, 0) * time)
        song[start : start + len(time)] += rng.uniform(0.7, 1) * shape * tone / np.abs(tone).max()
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
    for clip in range(CLIPS):
        rng = np.random.default_rng(clip)
        clip_s = SHORTEST_S * (LONGEST_S / SHORTEST_S) ** rng.random()
        notes = melody(clip_s, rng)
        wavfile.write(folder / f"{clip}.wav", RATE_HZ, sing(notes, clip_s, rng).astype(np.float32))
        np.savetxt(folder / f"{clip}.tsv", notes, "%.4f", "\t")


if __name__ == "__main__":
    main()
