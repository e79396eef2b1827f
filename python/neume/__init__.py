"""Turns singing into notes.

import neume

notes = neume.transcribe("song.mp3")
notes.write("song.mid")
"""

from ._errors import Error, UsageError
from ._inference import NoteEvent, Stream, Transcriber, cqt, models, transcribe
from ._native import core as _core
from ._notes import Note, Notes, WriteOptions, arrange, evaluate, read_notes, read_songs, write_notes

__version__ = _core.version
__all__ = [
    "Error",
    "Note",
    "NoteEvent",
    "Notes",
    "Stream",
    "Transcriber",
    "UsageError",
    "WriteOptions",
    "arrange",
    "cqt",
    "evaluate",
    "models",
    "read_notes",
    "read_songs",
    "transcribe",
    "write_notes",
]
