"""Brings users' arrays into the one form that the library reads."""

import os
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import UsageError

Path: TypeAlias = str | os.PathLike[str]
Audio: TypeAlias = Path | ArrayLike
Source: TypeAlias = Path | tuple[NDArray[np.float32], int]

MAX_CHANNELS = 64


def samples_of(audio: ArrayLike) -> NDArray[np.float32]:
    """As [length, channels], with integers scaled as in a WAV file. Mono or interleaved float32 is not copied."""
    array = np.asarray(audio)
    kind, bits = array.dtype.kind, 8 * array.dtype.itemsize
    if not (kind == "f" or (kind == "i" and bits <= 32) or (kind == "u" and bits == 8)):
        raise UsageError(f"the samples are {array.dtype}; give floats, int8, uint8, int16 or int32")
    if array.ndim == 1:
        array = array[:, None]
    elif array.ndim == 2 and (0 < array.shape[0] < array.shape[1] or array.shape[1] == 0):
        array = array.T
    if array.ndim != 2 or not 0 < array.shape[1] <= MAX_CHANNELS:
        raise UsageError(
            f"the samples have shape {np.shape(audio)}; give one axis, or two with up to {MAX_CHANNELS} channels on one"
        )
    samples = np.require(array, np.float32, ["C", "A", "E"])
    if kind != "f":
        samples /= 2 ** (bits - 1)
        samples -= kind == "u"
    return samples


def whole_rate(sample_rate: float) -> int:
    if not (0 < sample_rate < 2**31 and sample_rate == int(sample_rate)):
        raise UsageError(f"sample_rate is {sample_rate}; give a whole number of Hz")
    return int(sample_rate)


def source_of(audio: Audio, sample_rate: float | None) -> Source:
    if isinstance(audio, str | os.PathLike):
        if sample_rate is not None:
            raise UsageError("a file has its own sample rate; give sample_rate only with an array")
        return audio
    samples = samples_of(audio)
    if sample_rate is None:
        raise UsageError("give sample_rate with an array")
    return samples, whole_rate(sample_rate)
