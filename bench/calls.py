"""Times the command and the Python module on the same recordings. Run it with the Python that has the wheel."""

import argparse
import importlib
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.programs import output_of
from bench.table import markdown
from bench.timing import best_seconds


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.calls", description=__doc__)
    parser.add_argument("audio", type=Path, nargs="+")
    parser.add_argument("--program", default="build/bin/neume")
    arguments = parser.parse_args()
    neume = importlib.import_module("neume")
    loaded = neume.Transcriber()
    script = "import neume, sys; neume.transcribe(sys.argv[1]).write(sys.argv[2])"
    with tempfile.TemporaryDirectory() as folder:
        midi = Path(folder, "notes.mid")
        ways = {
            "The program, from launch to exit": lambda audio: output_of(
                [arguments.program, "transcribe", audio, "-o", midi]
            ),
            "The wheel's command, likewise": lambda audio: output_of(
                [Path(sys.executable).with_name("neume"), "transcribe", audio, "-o", midi]
            ),
            "A Python script, likewise": lambda audio: output_of([sys.executable, "-c", script, audio, midi]),
            "neume.transcribe": lambda audio: neume.transcribe(audio).write(midi),
            "A Transcriber that is kept": lambda audio: loaded.transcribe(audio).write(midi),
        }
        rows = [
            [name, *(f"{1000 * best_seconds(partial(way, audio), budget_s=1):.0f} ms" for audio in arguments.audio)]
            for name, way in ways.items()
        ]
    print(markdown(["Audio to a MIDI file", *(audio.name for audio in arguments.audio)], rows))


if __name__ == "__main__":
    main()
