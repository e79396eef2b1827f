#!/usr/bin/env python3
"""Writes the mean of checkpoints of one network, such as a run and its fine-tuning, with the last one's metadata."""

import argparse
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new file")
    arguments = parser.parse_args()
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists already")
    weights = [load_file(path) for path in arguments.checkpoints]
    shapes = [{name: array.shape for name, array in arrays.items()} for arrays in weights]
    if any(shape != shapes[0] for shape in shapes):
        parser.error("the checkpoints are not of one network")
    mean = {name: np.mean([arrays[name] for arrays in weights], 0, np.float32) for name in shapes[0]}
    with safe_open(arguments.checkpoints[-1], "np") as last:
        save_file(mean, arguments.output, last.metadata())


if __name__ == "__main__":
    main()
