"""Times each stage of Neume, and the whole program, beside the peers on the same audio and threads."""

import argparse
import os
from pathlib import Path

from bench import machine
from bench.inputs import Audio
from bench.programs import Neume
from bench.table import speed_table
from bench.timing import progress

DEFAULT_ROWS = (
    "decode",
    "cqt",
    "windows",
    "efficientnet",
    "harmonic",
    "efficientnet-command",
    "harmonic-wav",
    "harmonic-mp3",
    "metrics",
)
ROWS = (*DEFAULT_ROWS, "commands", "training")
MODELS = ("efficientnet", "harmonic")
PEERS = ("numpy", "librosa", "torch", "timm", "onnxruntime", "basic-pitch", "mir_eval")


def row_names(text: str) -> list[str]:
    names = list(ROWS) if text == "all" else text.split(",")
    if unknown := [name for name in names if name not in ROWS]:
        raise argparse.ArgumentTypeError(f"no row is called '{unknown[0]}'; use all, or some of {','.join(ROWS)}")
    return names


def batch_sizes(text: str) -> list[int]:
    return [] if text == "none" else [int(size) for size in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    add = parser.add_argument
    add("audio", nargs="+", type=Path, help="recordings, which are joined and then cut or repeated to each length")
    rows_help = f"all, or some of {','.join(ROWS)} (default: all but commands and training)"
    add("--only", type=row_names, default=DEFAULT_ROWS, metavar="ROW,...", help=rows_help)
    add("--threads", type=int, default=len(machine.processors()), help="for Neume and the peers (default: all)")
    add("--avx2", action="store_true", help="keep Neume, PyTorch and NumPy to AVX2")
    for model in MODELS:
        add(f"--{model}", default=model, metavar="FILE", help="a checkpoint in place of the shipped one")
    compile_help = "batch sizes to try with torch.compile, each compiled apart, or none (default: 128)"
    add("--compile-batches", type=batch_sizes, default=[128], metavar="N,...", help=compile_help)
    add("--compile-training", action="store_true", help="also try torch.compile in training, which takes many minutes")
    add("--scale", type=float, default=1.0, help="multiplies the length of the audio in every row")
    add("--build", type=Path, default=Path("build"), help="the build folder")
    arguments = parser.parse_args()
    if not 0 < arguments.threads <= len(machine.processors()):
        parser.error(f"--threads is {arguments.threads}, but there are {len(machine.processors())} processors")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    folder = arguments.build.resolve() / "bench" / "cache"
    machine.limit_threads(arguments.threads)
    if arguments.avx2:
        machine.limit_to_avx2()
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(folder / "torch"))
    from bench.cpu_rows import Rows  # The peers read those settings as they are imported.

    neume = Neume(arguments.build.resolve(), arguments.threads)
    models = {model: getattr(arguments, model) for model in MODELS}
    audio = Audio(arguments.audio, folder)
    rows = Rows(neume, audio, models, arguments.compile_batches, arguments.compile_training, arguments.scale, folder)
    print(machine.describe(arguments.threads, PEERS), neume.info(), sep="\n", flush=True)
    try:
        for name in arguments.only:
            progress(f"timing {name}")
            getattr(rows, "time_" + name.replace("-", "_"))()
    finally:  # A row that fails does not lose those before it.
        for table in ([speed_table(rows.speeds)] if rows.speeds else []) + rows.tables:
            print(f"\n{table}")


if __name__ == "__main__":
    main()
