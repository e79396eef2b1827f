"""Writes the teacher's files that configs/harmonic.yaml trains on: speech features, and model-labelled targets."""

import argparse
from pathlib import Path

import torch
from labeller import Example, train_labeller
from safetensors.torch import save_file
from singing import training_singing
from speech import main_axes, speech_features

# The sets whose labellers work alike, and their crops in a batch. The first two manners are written.
MANNERS = {"pop": (("mir-st500", "mir-st500-voice"), 12), "solo": (("ssvd",), 4), "vowels": (("pjs", "nit"), 2)}
WRITTEN = ("pop", "solo")
LABELLERS = 3
FEATURES = 64


def main() -> None:
    parser = argparse.ArgumentParser(prog="teacher", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of ssvd, pjs, nit and mir1k")
    parser.add_argument("songs", type=Path, help="MIR-ST500's folder")
    parser.add_argument("voices", type=Path, help="the folder of its separated voices, as ID.wav")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new folder")
    parser.add_argument("--whisper", default="openai/whisper-small", help="a name on Hugging Face, or a folder")
    parser.add_argument("--steps", type=int, default=500, help="for each labeller")
    arguments = parser.parse_args()
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists already")
    try:
        recordings = list(training_singing(arguments.data, arguments.songs, arguments.voices))
        features = speech_features([recording.samples for recording in recordings], arguments.whisper)
    except OSError as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
    heard = list(zip(recordings, features, strict=True))

    examples = [
        [Example(frames, one.notes) for one, frames in heard if one.set_name in names and one.notes is not None]
        for names, _ in MANNERS.values()
    ]
    crops = [count for _, count in MANNERS.values()]
    labellers = [train_labeller(examples, crops, arguments.steps, seed) for seed in range(LABELLERS)]

    # What a recording's frames all share is its singer and its room, which the student need not learn.
    voices = [(one, frames, frames.float().mean(0)) for one, frames in heard if one.set_name != "mir-st500"]
    pop_voices = [frames[::5] - mean for one, frames, mean in voices if one.set_name.startswith("mir")]
    axes = main_axes(torch.cat(pop_voices), FEATURES)
    for recording, frames, mean in voices:
        arrays = {"features": ((frames - mean) @ axes).half()}
        for manner, name in enumerate(WRITTEN):
            arrays[name] = torch.stack([labeller.targets(frames, manner) for labeller in labellers]).mean(0).half()
        folder = arguments.output / recording.set_name
        folder.mkdir(parents=True, exist_ok=True)
        save_file({name: array.contiguous() for name, array in arrays.items()}, folder / f"{recording.id}.safetensors")


if __name__ == "__main__":
    main()
