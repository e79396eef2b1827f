#!/usr/bin/env python3
"""Turns EfficientNet-b0 weights from timm, or Wang and Jang's checkpoint, into a Neume checkpoint.

Needs PyTorch and safetensors. The input is read with weights_only=True, so it cannot run code.
"""

import argparse
import json
import pickle
import sys
import tempfile
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

Weights = dict[str, torch.Tensor]

AUTHORS_PREFIX = "effnet."
HEADS = {18: "paper", 20: "paper_none"}
# The values of EfficientNet-b0 with one input channel, less its classifier.
BODY_VALUES = 4_048_988
CQT = {"sample_rate_hz": 44100, "hop_samples": 1024, "bins": 168, "bins_per_octave": 24, "lowest_midi": 36}


def read_weights(path: Path) -> Weights:
    """The floating-point tensors of a safetensors or PyTorch file, out of the wrappers that training scripts add."""
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
        file.seek(0)
        try:
            found = load(file.read()) if is_safetensors else torch.load(file, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as error:
            raise ValueError("it is damaged, or holds more than weights; save the model's state_dict()") from error
        except (SafetensorError, RuntimeError, EOFError, OSError, LookupError) as error:
            raise ValueError("truncated, or neither a safetensors nor a PyTorch file") from error
    for wrapper in ("state_dict", "model_state_dict", "model"):
        if isinstance(found, dict) and wrapper in found:
            found = found[wrapper]
    if not isinstance(found, dict):
        raise ValueError("it holds no state_dict")
    return {
        str(name).removeprefix("module.").removeprefix("_orig_mod."): tensor.detach().float()
        for name, tensor in found.items()
        if isinstance(tensor, torch.Tensor) and tensor.is_floating_point()
    }


def from_authors(weights: Weights) -> Weights:
    """Their images are 11x168 and ours 168x11, so every filter is transposed."""
    return {
        name.removeprefix(AUTHORS_PREFIX): tensor.transpose(2, 3) if tensor.dim() == 4 else tensor
        for name, tensor in weights.items()
    }


def body_of(weights: Weights) -> Weights:
    """All but the classifier, for one input channel."""
    body = {name: tensor for name, tensor in weights.items() if not name.startswith("classifier.")}
    if "conv_stem.weight" in body:
        body["conv_stem.weight"] = body["conv_stem.weight"].sum(1, keepdim=True)
    if "conv_stem.weight" not in body or sum(tensor.numel() for tensor in body.values()) != BODY_VALUES:
        raise ValueError("these are not the weights of timm's or geffnet's efficientnet_b0")
    for name, tensor in weights.items():
        if not tensor.isfinite().all():
            raise ValueError(f"weight {name} holds values that are not finite")
    return body


def convert(weights: Weights, options: argparse.Namespace) -> tuple[Weights, dict[str, str], str]:
    """The weights and metadata to write, and what they are."""
    by_authors = any(name.startswith(AUTHORS_PREFIX) for name in weights)
    if by_authors:
        weights = from_authors(weights)
    body = body_of(weights)
    head = HEADS.get(len(weights.get("classifier.bias", ())))
    if head is None or weights["conv_stem.weight"].shape[1] != 1:
        return body, {}, "no transcriber, as it lacks 1 input channel with 18 or 20 outputs; use it as start_from"
    onset_threshold = 0.4 if by_authors else 0.5
    description = {
        "format_version": 1,
        "architecture": "efficientnet",
        "hyperparameters": {},
        "front_end": {"cqt": CQT, "level": "peak"},
        "head": head,
        "decoder": {"rules": "paper", "onset_threshold": onset_threshold, "silence_threshold": 0.5},
        "training_data": options.trained_on,
    }
    layout = "the authors'" if by_authors else "timm's"
    summary = f"a transcriber from {layout} layout, with the {head} head and the onset threshold {onset_threshold}"
    return weights, {"neume": json.dumps(description)}, summary


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        (Path(folder) / path.name).write_bytes(content)
        (Path(folder) / path.name).replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="a safetensors file, or a state_dict that torch.save wrote")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .safetensors file")
    parser.add_argument("--trained-on", action="append", default=[], metavar="SET", help="a data set to credit")
    options = parser.parse_args()
    if options.output.suffix != ".safetensors":
        parser.error(f"{options.output}: give -o a .safetensors file")
    place = options.input
    try:
        if options.output.exists() and options.output.samefile(options.input):
            parser.error(f"{options.output}: it is an input, which is never replaced")
        weights, metadata, summary = convert(read_weights(options.input), options)
        place = options.output
        write_whole(options.output, save({name: tensor.contiguous() for name, tensor in weights.items()}, metadata))
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {place}: {error.strerror if isinstance(error, OSError) else error}")
    print(f"Wrote {options.output}: {summary}")


if __name__ == "__main__":
    main()
