"""The Python side of the row `commands`. It takes COMMAND THREADS FOLDER FILE..., and prints how long the work took."""

import importlib
import sys
import time
from pathlib import Path

import numpy as np


def call(command: str, threads: int, folder: Path, files: list[Path]) -> float:
    neume = importlib.import_module("neume")
    start = time.perf_counter()
    match command:
        case "transcribe":
            for notes in neume.Transcriber(threads=threads).transcribe_all(files):
                notes.write(folder / f"{notes.id}.mid")
        case "features":
            for file in files:
                np.save(folder / file.stem, neume.cqt(file, threads=threads))
        case "live":
            stream = neume.Stream(44100)
            with files[0].open("rb") as samples:
                while block := samples.read(1 << 16):
                    stream.push(np.frombuffer(block, np.float32))
            stream.finish()
        case "convert":
            neume.read_notes(files[0]).write(folder / "score.musicxml", tempo="auto")
        case "evaluate":
            neume.evaluate(files[0], files[0])
    return time.perf_counter() - start


if __name__ == "__main__":
    print(call(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), [Path(file) for file in sys.argv[4:]]))
