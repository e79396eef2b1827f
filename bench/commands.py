"""Times every command that reads a recording or its notes, through each interface that has it."""

import os
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.inputs import Audio, ffmpeg
from bench.programs import MEASURED, Neume, output_of
from bench.table import figure, markdown
from bench.timing import progress

CLIP_S, CLIPS = 5, 1000
BUDGET_S = 0.5
CONFIG = """
model: {{architecture: harmonic, head: curve, level: running}}
sets: {{songs: {{audio: "{0}/audio/{{id}}.wav", notes: "{0}/notes/{{id}}.tsv"}}}}
"""


@dataclass(frozen=True)
class Command:
    name: str
    arguments: str
    reads: str = "audio"  # What the library calls are given.
    libraries: Sequence[str] = ()
    takes_many: bool = True


COMMANDS = (
    Command("transcribe", "{audio} -o out/ --threads {threads}", libraries=("C++", "Python")),
    Command("live", "", "samples", ("C++", "Python"), takes_many=False),
    Command("features", "{audio} -o out/ --threads {threads}", libraries=("Python",)),
    Command("separate", "{audio} -o out/ --threads {threads}"),
    Command("convert", "{notes} --tempo auto -o score.musicxml", "notes", ("C++", "Python"), takes_many=False),
    Command("evaluate", "{notes} {notes}", "notes", ("Python",)),
    Command("labels adjust", "{audio} {notes} -o out/ --threads {threads}"),
    Command("labels audit", "{audio} {notes} -o out/ --threads {threads}"),
    Command("labels review", "{audio} {notes} -o page.html", takes_many=False),
    Command("prepare", "{config} threads={threads}"),
    Command("benchmark", "harmonic {config} --split train threads={threads}"),
    Command("tune", "harmonic {config} -o tuned.safetensors threads={threads}"),
)


def lay_out(folder: Path, recordings: Sequence[Path], neume: Neume) -> dict[str, Path]:
    """One size of input in each form that a command reads. The notes are model-labelled."""
    (folder / "audio").mkdir(parents=True)
    for number, recording in enumerate(recordings):
        os.link(recording, folder / "audio" / f"{number}.wav")
    output_of([neume.program, "transcribe", folder / "audio", "--format", "tsv", "-o", folder / "notes"])
    (folder / "config.yaml").write_text(CONFIG.format(folder))
    forms = {"audio": folder / "audio", "notes": folder / "notes", "config": folder / "config.yaml"}
    if len(recordings) > 1:
        return forms
    ffmpeg(recordings[0], "-ac", "1", "-f", "f32le", folder / "samples")
    return forms | {"audio": folder / "audio/0.wav", "notes": folder / "notes/0.tsv", "samples": folder / "samples"}


def measure(command: Command, interface: str, forms: dict[str, Path], neume: Neume, folder: Path) -> list[float]:
    """The seconds of the fastest run, and for the command line also its peak memory in MB."""
    words: list[str | Path]
    if interface == "CLI":
        arguments = (word.format(threads=neume.threads, **forms) for word in command.arguments.split())
        words = [*MEASURED, neume.program, *command.name.split(), *arguments]
    else:
        given = forms[command.reads]
        files = sorted(given.glob("*.wav")) or [given]
        words = [neume.build / "bin" / "neume_calls"] if interface == "C++" else [sys.executable, "-m", "bench.calls"]
        words += [command.name, str(neume.threads), ".", *files]
    runs: list[list[float]] = []
    deadline = time.perf_counter() + BUDGET_S
    while not runs or time.perf_counter() < deadline:
        with tempfile.TemporaryDirectory(dir=folder) as here, forms.get("samples", Path(os.devnull)).open() as samples:
            last_line = output_of(words, cwd=here, stdin=samples).splitlines()[-1]
        runs.append([float(word) for word in last_line.split()])
    return min(runs)


def commands_table(neume: Neume, audio: Audio, song_s: float) -> str:
    with tempfile.TemporaryDirectory(dir=audio.folder) as name:
        folder = Path(name)
        output_of(["cmake", "--install", neume.build, "--component", "python", "--prefix", folder])
        os.environ["PYTHONPATH"] = os.pathsep.join([name, *sys.path])
        recordings = [[audio.file(seconds)] for seconds in (CLIP_S, song_s, 10 * song_s)] + [audio.clips(CLIP_S, CLIPS)]
        sizes = [lay_out(folder / str(number), files, neume) for number, files in enumerate(recordings)]
        rows = []
        for command in COMMANDS:
            progress(f"timing {command.name}")
            for interface in ("CLI", *command.libraries):
                runs = [measure(command, interface, forms, neume, folder) for forms in sizes[: 3 + command.takes_many]]
                song, long = runs[1:3]
                times = [figure(1000 * run[0]) for run in runs] + [""] * (len(sizes) - len(runs))
                memory = f"{song[1]:.0f}, {long[1]:.0f}" if interface == "CLI" else ""
                rows.append([command.name, interface, *times, figure(long[0] / song[0]), memory])
    lengths = [f"{CLIP_S} s", f"{song_s / 60:g} min", f"{song_s / 6:g} min", f"{CLIPS:,} clips"]
    return markdown(["Milliseconds", "Through", *lengths, "Ten times the audio", "Peak MB"], rows)
