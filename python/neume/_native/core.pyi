from collections.abc import Callable
from os import PathLike
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._notes import Notes

_Path: TypeAlias = str | PathLike[str]
_Source: TypeAlias = _Path | tuple[NDArray[np.float32], int]
_Row: TypeAlias = tuple[float, float, float, float, float | None, str, bool, int]
_Song: TypeAlias = tuple[list[_Row], dict[str, Any]]
_Events: TypeAlias = list[tuple[Literal["start", "end"], _Row]]

version: str
default_model: str
default_live_model: str

class KeptFields: ...

class Transcriber:
    def __init__(self, model: _Path, device: str, threads: int, precision: str, /) -> None: ...
    def transcribe(
        self,
        audio: _Source | list[_Path],
        pitch: str,
        onset_threshold: float | None,
        silence_threshold: float | None,
        start: float,
        end: float,
        channel: int,
        progress: Callable[[float], object] | None,
        /,
    ) -> list[tuple[list[_Row], NDArray[np.float64], bytes]]: ...

class Stream:
    def __init__(
        self, sample_rate: int, model: _Path, onset_threshold: float | None, silence_threshold: float | None, /
    ) -> None: ...
    def push(self, samples: NDArray[np.float32], /) -> _Events: ...
    def finish(self) -> _Events: ...

def models() -> list[str]: ...
def cqt(audio: _Source, channel: int, device: str, threads: int, /) -> NDArray[np.float32]: ...
def read_songs(path: _Path, columns: str, track: str, /) -> list[_Song]: ...
def write_songs(songs: list[Notes], path: _Path, format: str | None, options: SimpleNamespace, /) -> None: ...
def arrange(song: Notes, options: SimpleNamespace, /) -> _Song: ...
def evaluate_files(reference: _Path, estimate: _Path, onset_tolerance: float, /) -> tuple[str, list[str]]: ...
def evaluate_songs(
    references: list[Notes], estimates: list[Notes], onset_tolerance: float, /
) -> tuple[str, list[str]]: ...
