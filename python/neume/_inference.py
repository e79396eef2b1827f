"""From audio to notes and features."""

import math
import os
import pathlib
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._audio import Audio, Path, Source, samples_of, source_of, whole_rate
from ._errors import Error, UsageError
from ._native import core
from ._notes import Note, Notes


def models() -> list[str]:
    """The names of the shipped models."""
    return core.models()


def _channel_number(channel: int | None) -> int:
    if channel is not None and channel < 0:
        raise UsageError(f"channel is {channel}; count from 0, or use None for all")
    return -1 if channel is None else channel


def _notes_of(source: Source, rows: "list[core._Row]", curve: NDArray[np.float64]) -> Notes:
    notes = Notes(Note(*row) for row in rows)
    notes.pitch_curve = curve
    if not isinstance(source, tuple):
        path = pathlib.Path(os.fsencode(source).decode(errors="replace"))
        notes.id, notes._audio_name = path.stem, path.name
    return notes


class _TranscribeOptions(TypedDict, total=False):
    pitch: Literal["score", "sung"]
    onset_threshold: float | None
    silence_threshold: float | None
    start: float
    end: float | None
    channel: int | None
    progress: Callable[[float], object] | None


class Transcriber:
    """A loaded model, which threads may share.

    `model` is a shipped model's name or a checkpoint file. Each call uses `threads`; 0 takes every processor.
    """

    def __init__(
        self,
        model: Path = core.default_model,
        *,
        device: str = "auto",
        threads: int = 0,
        precision: Literal["auto", "fp32"] = "auto",
    ) -> None:
        self._native = core.Transcriber(model, device, threads, precision)

    def transcribe(
        self, audio: Audio, sample_rate: float | None = None, **options: Unpack[_TranscribeOptions]
    ) -> Notes:
        """The notes of an audio file, or of an array at `sample_rate` Hz.

        `pitch` is "score", the default, for whole semitones in the singer's tuning, or "sung" for fractional ones.
        `onset_threshold` and `silence_threshold` are from 0 to 1, and default to the model's. `start` and `end` are in
        seconds, and default to all of the audio. `channel` picks one, from 0; by default they are mixed.
        `progress` is called with the fraction done, from any thread; an exception from it cancels the call.
        """
        source = source_of(audio, sample_rate)
        rows, curve, _ = self._run(source, **options)[0]
        return _notes_of(source, rows, curve)

    def transcribe_all(self, files: Iterable[Path], **options: Unpack[_TranscribeOptions]) -> list[Notes | Error]:
        """The notes of each file, faster than one by one. A file that fails gives its `Error`, and stops no other."""
        if isinstance(files, str):
            raise UsageError("give transcribe_all a list of files; for one file, call transcribe")
        paths: list[Path] = [os.fspath(file) for file in files]
        return [
            Error(os.fsdecode(error)) if error else _notes_of(path, rows, curve)
            for path, (rows, curve, error) in zip(paths, self._run(paths, **options), strict=True)
        ]

    def _run(
        self,
        audio: Source | list[Path],
        *,
        pitch: str = "score",
        onset_threshold: float | None = None,
        silence_threshold: float | None = None,
        start: float = 0,
        end: float | None = None,
        channel: int | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> "list[tuple[list[core._Row], NDArray[np.float64], bytes]]":
        end = math.inf if end is None else end
        return self._native.transcribe(
            audio, pitch, onset_threshold, silence_threshold, start, end, _channel_number(channel), progress
        )


def transcribe(
    audio: Audio,
    sample_rate: float | None = None,
    *,
    model: Path = core.default_model,
    device: str = "auto",
    threads: int = 0,
    precision: Literal["auto", "fp32"] = "auto",
    **options: Unpack[_TranscribeOptions],
) -> Notes:
    """The notes of an audio file, or of an array at `sample_rate` Hz.

    The other arguments are those of `Transcriber`, and of its `transcribe`: pitch, onset_threshold, silence_threshold,
    start, end, channel and progress.
    """
    transcriber = Transcriber(model, device=device, threads=threads, precision=precision)
    return transcriber.transcribe(audio, sample_rate, **options)


def cqt(
    audio: Audio,
    sample_rate: float | None = None,
    *,
    channel: int | None = None,
    device: str = "auto",
    threads: int = 0,
) -> NDArray[np.float32]:
    """Constant-Q magnitudes, [frames, 168]: 24 bins an octave from C2, with frame i at 1024 i / 44100 seconds."""
    return core.cqt(source_of(audio, sample_rate), _channel_number(channel), device, threads)


class NoteEvent(NamedTuple):
    """At a start, `note` is the note so far, so all but its onset is provisional."""

    kind: Literal["start", "end"]
    note: Note


class Stream:
    """Reports the notes of a mono signal while it arrives, with their sung pitch."""

    _STEP = 1 << 18  # samples, between which Ctrl-C is noticed

    def __init__(
        self,
        sample_rate: float,
        model: Path = core.default_live_model,
        *,
        onset_threshold: float | None = None,
        silence_threshold: float | None = None,
    ) -> None:
        self._native = core.Stream(whole_rate(sample_rate), model, onset_threshold, silence_threshold)
        self._events: list[NoteEvent] = []  # kept here, so that an exception loses none

    def push(self, samples: ArrayLike) -> list[NoteEvent]:
        """The events that this block settles. It may have any length."""
        block = samples_of(samples)
        if block.shape[1] != 1:
            raise UsageError(f"a stream is mono, but the block has shape {np.shape(samples)}; give one channel")
        for first in range(0, len(block), self._STEP):
            events = self._native.push(block[first : first + self._STEP])
            self._events += (NoteEvent(kind, Note(*row)) for kind, row in events)
        return self._take_events()

    def finish(self) -> list[NoteEvent]:
        """Ends the signal, and returns the remaining events."""
        return self._take_events() + [NoteEvent(kind, Note(*row)) for kind, row in self._native.finish()]

    def _take_events(self) -> list[NoteEvent]:
        events, self._events = self._events, []
        return events
