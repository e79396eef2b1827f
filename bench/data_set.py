"""Times `neume prepare`, and measures the memory of `neume train`, on a stand-in of MIR-ST500's size."""

import argparse
import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench import machine
from bench.inputs import RATE_HZ, ffmpeg
from bench.programs import MEASURED, output_of
from bench.table import figure, markdown
from bench.timing import progress

CONFIG = Path(__file__).resolve().parent.parent / "configs" / "mir-st500.yaml"
# 500 such songs have 30 hours and 162,500 notes.
SONG_S = 216
SONG_NOTES = 325
FILES = {"wav": ("Vocal.wav", "-ac", "1"), "mp3": ("Mixture.mp3", "-ac", "2", "-b:a", "192k")}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.data_set", description=__doc__)
    add = parser.add_argument
    add("audio", nargs="+", type=Path, help="recordings, each cut or repeated to 216 s; the songs are links to them")
    add("--songs", type=int, default=500, help="default: %(default)s, all of which train")
    add("--kind", choices=FILES, default="wav", help="mono Vocal.wav, or stereo Mixture.mp3 at 192 kbit/s")
    add("--steps", type=int, default=40, help="of the paper's recipe, or 0 for no training (default: %(default)s)")
    add("--compare", action="store_true", help="also train with the whole store in memory")
    add("--threads", type=int, default=len(machine.processors()), help="default: all")
    add("--build", type=Path, default=Path("build"), help="the build folder, which holds the store meanwhile")
    return parser.parse_args()


def write_stand_in(folder: Path, recordings: Sequence[Path], songs: int, kind: str) -> None:
    name, *encoding = FILES[kind]
    sources = [folder / f"{i}.{kind}" for i in range(len(recordings))]
    for recording, source in zip(recordings, sources, strict=True):
        repeated = f"aresample={RATE_HZ},aloop=-1:{SONG_S * RATE_HZ}"
        ffmpeg(recording, "-vn", "-af", repeated, "-t", str(SONG_S), *encoding, source)
    for song in range(1, songs + 1):
        (folder / str(song)).mkdir()
        os.link(sources[song % len(sources)], folder / str(song) / name)
    step_s = SONG_S / SONG_NOTES
    notes = [[round(i * step_s, 6), round((i + 0.8) * step_s, 6), 50 + i % 24] for i in range(SONG_NOTES)]
    (folder / "MIR-ST500_corrected.json").write_text(json.dumps(dict.fromkeys(range(1, songs + 1), notes)))


def measure(work: str, command: Sequence[str | Path]) -> list[str]:
    progress(work)
    *lines, measures = output_of([*MEASURED, *command]).splitlines()
    seconds, peak_mb = map(float, measures.split())
    progress("\n".join(lines))
    return [work, f"{figure(seconds)} s", f"{peak_mb / 1000:.2f} GB"]


def main() -> None:
    arguments = parse_arguments()
    machine.limit_threads(arguments.threads)
    neume = arguments.build.resolve() / "bin" / "neume"
    with tempfile.TemporaryDirectory(dir=arguments.build.resolve()) as name:
        folder = Path(name)
        write_stand_in(folder, arguments.audio, arguments.songs, arguments.kind)
        songs = {"folder": name, "audio": "{id}/" + FILES[arguments.kind][0], "splits": {"train": "*", "test": None}}
        sets = {"mir-st500": songs, **dict.fromkeys(("ismir2014", "tonas", "rwc", "dali"))}
        config = folder / "config.yaml"
        config.write_text(json.dumps({"extends": str(CONFIG), "store": f"{name}/store", "device": "cpu", "sets": sets}))

        rows = [measure(work, [neume, "prepare", config]) for work in ("prepare", "prepare again")]
        runs: dict[str, list[str]] = {"train": []}
        if arguments.compare:
            runs["train, all in memory"] = ["train.memory_gb=1000"]
        for work, settings in runs.items() if arguments.steps > 0 else ():
            steps = [f"run={folder / work}", f"train.steps={arguments.steps}", "train.tune_on=none"]
            rows.append(measure(f"{work}, {arguments.steps} steps", [neume, "train", config, *steps, *settings]))
    processor = machine.describe(arguments.threads, ()).splitlines()[0]
    print(processor, markdown(["Command", "Time", "Peak memory"], rows), sep="\n\n")


if __name__ == "__main__":
    main()
