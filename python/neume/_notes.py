"""Notes, their files and their scores."""

import json
import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._audio import Path
from ._errors import Error, UsageError
from ._native import core


@dataclass(frozen=True, slots=True)
class Note:
    """One note, in seconds from the start of the recording. `dataclasses.replace` makes a changed copy."""

    onset: float
    offset: float
    pitch: float  # A MIDI number: 69.5 is 50 cents above A4.
    confidence: float = 1.0
    loudness: float | None = None  # RMS, in dB below full scale.
    lyric: str = ""
    slur: bool = False  # Whether it carries on the syllable of the note before.
    segment: int = -1  # The segment of a chart or a DiffSinger row that it fills.


class WriteOptions(TypedDict, total=False):
    """The options of `neume convert`, with times in seconds."""

    min_duration: float
    min_pitch: float
    max_pitch: float
    transpose: int
    tempo: float | Literal["auto"] | None
    rubato: bool
    time_signature: str
    downbeat: float | None
    key: str
    quantize: str
    bends: bool
    bend_range: int


NotesLike: TypeAlias = Iterable[Note | Iterable[float]]


class Notes(list[Note]):
    """A list of notes, and what is known of their song. As an array it is [notes, 3]: onset, offset and pitch.

    It is made from notes, or from rows of onset, offset and MIDI pitch.
    """

    id = "song"
    pitch_curve: NDArray[np.float64] = np.empty((0, 3))  # Time, pitch (0 in silence) and confidence, for each frame.
    tempo: float | None = None
    tempo_map: Sequence[tuple[float, float]] = ()  # Quarter notes and seconds, where the tempo changes.
    downbeat: float | None = None
    time_signature: tuple[int, int] | None = None
    key: tuple[int, bool] | None = None  # The sharps in its signature or minus the flats, and whether it is minor.
    _audio_name = ""
    _full_velocity: float | None = None
    _kept: core.KeptFields | None = None

    def __init__(self, notes: NotesLike = ()) -> None:
        super().__init__(_checked(note, index) for index, note in enumerate(notes))
        if isinstance(notes, Notes):
            vars(self).update(vars(notes))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[np.float64]:
        return np.array([(note.onset, note.offset, note.pitch) for note in self], dtype).reshape(-1, 3)

    def write(self, path: Path, format: str | None = None, **options: Unpack[WriteOptions]) -> None:
        """See `write_notes`."""
        write_notes(self, path, format, **options)


def _checked(given: Note | Iterable[float], index: int) -> Note:
    if isinstance(given, Note):
        note = given
    elif isinstance(given, Iterable) and not isinstance(given, str) and len(row := list(given)) == 3:
        note = Note(float(row[0]), float(row[1]), float(row[2]))
    else:
        raise UsageError(f"note {index} is {given!r}; give a Note, or its onset, offset and MIDI pitch")
    if not 0 <= note.onset < note.offset < math.inf:
        raise UsageError(
            f"note {index} lasts from {note.onset} s to {note.offset} s; it must end after it starts, at 0 or later"
        )
    if not 0 <= note.pitch < 128:
        raise UsageError(f"note {index} has the pitch {note.pitch}; give a MIDI number from 0 to 127, not Hz")
    return note


def _from_native(song: tuple[Iterable[Any], dict[str, Any]]) -> Notes:
    notes = Notes()
    notes.extend(Note(*row) for row in song[0])
    vars(notes).update(song[1])
    return notes


def _named(notes: NotesLike, id: str) -> Notes:
    song = Notes(notes)
    song.id = id
    return song


def _native_options(options: WriteOptions) -> SimpleNamespace:
    if unknown := options.keys() - WriteOptions.__annotations__.keys():
        raise TypeError(f"there is no option {min(unknown)!r}; there are {', '.join(WriteOptions.__annotations__)}")
    native = SimpleNamespace(**options)
    if options.get("tempo") == "auto":
        native.tempo, native.rubato = None, True
    return native


def read_songs(path: Path, *, columns: str = "", track: str | int = "") -> dict[str, Notes]:
    """Every song of a note file, by id. `columns` and `track` are those of `neume convert`."""
    return {song.id: song for song in map(_from_native, core.read_songs(path, columns, str(track)))}


def read_notes(path: Path, *, columns: str = "", track: str | int = "") -> Notes:
    """The notes of a file that holds one song."""
    songs = read_songs(path, columns=columns, track=track)
    if len(songs) != 1:
        raise Error(f"{os.fspath(path)}: holds {len(songs)} songs, where one is needed; use read_songs")
    return songs.popitem()[1]


def write_notes(
    notes: NotesLike | Mapping[str, NotesLike], path: Path, format: str | None = None, **options: Unpack[WriteOptions]
) -> None:
    """Writes one song, or songs by id, whole or not at all. The format is by default that of the path's extension."""
    songs = [_named(song, id) for id, song in notes.items()] if isinstance(notes, Mapping) else [Notes(notes)]
    core.write_songs(songs, path, format, _native_options(options))


def arrange(notes: NotesLike, **options: Unpack[WriteOptions]) -> Notes:
    """The notes as `write_notes` would clean, transpose and quantise them, with the tempo and key that it settles."""
    return _from_native(core.arrange(Notes(notes), _native_options(options)))


def evaluate(
    reference: Path | NotesLike, estimate: Path | NotesLike, *, onset_tolerance: float = 0.05
) -> dict[str, Any]:
    """What `neume evaluate --json` prints: `["COn"]["f1"]` and so on, as fractions.

    Each side is notes or a note file; or both are folders, or files of many songs.
    """
    if not 0 <= onset_tolerance < math.inf:
        raise UsageError(f"onset_tolerance is {onset_tolerance}; give 0 or more seconds")
    if isinstance(reference, str | os.PathLike) and isinstance(estimate, str | os.PathLike):
        report, complaints = core.evaluate_files(reference, estimate, onset_tolerance)
    else:
        right, found = (
            read_notes(side) if isinstance(side, str | os.PathLike) else Notes(side) for side in (reference, estimate)
        )
        report, complaints = core.evaluate_songs([right], [_named(found, right.id)], onset_tolerance)
    for complaint in complaints:
        warnings.warn(complaint, stacklevel=2)
    scores: dict[str, Any] = json.loads(report)
    return scores
