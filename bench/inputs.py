"""The files that every contender reads."""

import hashlib
import itertools
import random
import subprocess
import wave
from collections.abc import Sequence
from pathlib import Path

RATE_HZ = 44100
FRAME_BYTES = 4  # 16-bit stereo


def ffmpeg(source: Path, *arguments: str | Path) -> bytes:
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-i", source.resolve(), *arguments]
    process = subprocess.run(command, capture_output=True)
    if process.returncode != 0:
        cause = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SystemExit(f"bench: {source}: {cause}")
    return process.stdout


class Audio:
    """The user's recordings end to end, cut or repeated to any length, as 44.1 kHz stereo. Files are kept for reuse."""

    def __init__(self, recordings: Sequence[Path], folder: Path) -> None:
        self.pieces = [ffmpeg(path, "-ar", str(RATE_HZ), "-ac", "2", "-f", "s16le", "-") for path in recordings]
        if not any(self.pieces):
            raise SystemExit("bench: the recordings hold no audio")
        self.folder = folder / hashlib.sha256(b"".join(self.pieces)).hexdigest()[:12]
        self.folder.mkdir(parents=True, exist_ok=True)

    def file(self, seconds: float, kind: str = "wav") -> Path:
        """`kind` is wav, or mp3 for 192 kbit/s."""
        path = self.folder / f"{seconds:g}s.{kind}"
        if not path.exists():
            unfinished = path.with_stem("unfinished")
            if kind == "wav":
                self.write_wav(unfinished, seconds)
            else:
                ffmpeg(self.file(seconds), "-b:a", "192k", unfinished.resolve())
            unfinished.rename(path)
        return path

    def clips(self, seconds: float, count: int) -> list[Path]:
        """One stretch after another."""
        folder = self.folder / f"{count} of {seconds:g}s"
        if not folder.exists():
            unfinished = folder.with_name("unfinished clips")
            unfinished.mkdir(exist_ok=True)
            cut = ["-f", "segment", "-segment_time", str(seconds)]
            ffmpeg(self.file(seconds * count), *cut, unfinished.resolve() / "%d.wav")
            unfinished.rename(folder)
        return [folder / f"{number}.wav" for number in range(count)]

    def write_wav(self, path: Path, seconds: float) -> None:
        with wave.open(str(path), "wb") as out:
            out.setparams((2, 2, RATE_HZ, 0, "NONE", ""))
            pieces = itertools.cycle(self.pieces)
            while (left := round(seconds * RATE_HZ) - out.tell()) > 0:
                out.writeframes(next(pieces)[: left * FRAME_BYTES])


def write_piano_piece(reference: Path, estimate: Path, seconds: float, count: int) -> None:
    """Random chords, and a transcription of them with late, missing and wrong notes."""
    rng = random.Random(1)
    chords = [rng.uniform(0.2, seconds) for _ in range(count // 2)]
    with reference.open("w") as right, estimate.open("w") as heard:
        for onset in sorted(rng.choices(chords, k=count)):
            length, pitch = rng.uniform(0.1, 1.5), rng.randint(36, 96)
            print(onset, onset + length, pitch, sep="\t", file=right)
            for error in rng.choices([[0], [], [0, 12]], weights=[8, 1, 1])[0]:
                start = onset + rng.gauss(0, 0.02)
                print(start, start + length * rng.uniform(0.6, 1.4), pitch + error, sep="\t", file=heard)
