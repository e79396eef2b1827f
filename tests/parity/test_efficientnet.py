"""Our EfficientNet beside timm's and the authors', with weights that go each way."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import geffnet
import numpy as np
import pytest
import soundfile
import timm
import torch
from safetensors.torch import load_file

IMPORT = Path(__file__).resolve().parents[2] / "scripts" / "import_weights.py"


def import_weights(*arguments, code=0):
    process = subprocess.run([sys.executable, IMPORT, *arguments], capture_output=True, text=True)
    assert process.returncode == code, process.stderr
    return process.stdout + process.stderr


def windows_of(frames):
    return torch.from_numpy(frames).unfold(0, 11, 1).unsqueeze(1)


def test_timm_loads_an_export_as_it_is_and_gives_our_logits(neume, sung, run_module, tmp_path):
    checkpoint, frames = tmp_path / "exported.safetensors", sung[1][:100]
    neume("export", "efficientnet", "-o", checkpoint)
    peer = timm.create_model("efficientnet_b0", in_chans=1, num_classes=18, checkpoint_path=checkpoint).eval()
    with torch.inference_mode():
        expected = peer(windows_of(frames)).numpy()

    assert round(sum(parameter.numel() for parameter in peer.parameters()), -4) == 4_030_000
    assert expected.std(0).min() > 0.1
    assert np.abs(run_module(checkpoint, frames) - expected).max() <= 1e-4


def authors_network(weights):
    """A stand-in for their checkpoint that can hear notes: the shipped weights, with "none" following silence."""
    network = torch.nn.Sequential()
    network.effnet = geffnet.efficientnet_b0(num_classes=20, in_chans=1)
    rows = [0, 1, *range(14, 18), 1, *range(2, 14), 1]
    turned = {name: tensor.mT if tensor.dim() == 4 else tensor for name, tensor in weights.items()}
    network.effnet.load_state_dict({name: t[rows] if "classifier" in name else t for name, t in turned.items()})
    return network.eval()


def paper_notes(outputs):
    """The paper's decoding of 20 outputs."""
    onset, silence = outputs[:, :2].sigmoid().T
    octaves, classes = outputs[:, 2:7].argmax(1).tolist(), outputs[:, 7:].argmax(1).tolist()
    starts = [i for i in range(len(onset)) if 0.4 <= onset[i] == onset[max(i - 3, 0) : i + 4].max()]
    notes = []
    for start, limit in zip(starts, [*starts[1:], len(onset)], strict=True):
        end = next((i for i in range(start + 1, limit) if silence[i] >= 0.5), limit)
        votes = Counter(
            36 + 12 * octaves[i] + classes[i] for i in range(start, end) if octaves[i] < 4 and classes[i] < 12
        )
        if votes:
            notes.append((start * 1024 / 44100, end * 1024 / 44100, votes.most_common(1)[0][0]))
    return notes


def test_the_authors_checkpoint_gives_their_outputs_and_notes(
    neume, sung, shipped, run_module, assert_same_logits, tmp_path
):
    theirs, ours = authors_network(load_file(shipped("efficientnet"))), tmp_path / "ours.safetensors"
    torch.save(theirs.state_dict(), tmp_path / "1005_e_4", _use_new_zipfile_serialization=False)
    assert "paper_none head and the onset threshold 0.4" in import_weights(tmp_path / "1005_e_4", "-o", ours)

    audio, frames = sung
    frames = np.pad(frames / np.abs(soundfile.read(audio, dtype="float32")[0]).max(), ((5, 5), (0, 0)))
    with torch.inference_mode():
        expected = torch.cat([theirs(images) for images in windows_of(frames).mT.split(32)])

    notes = tmp_path / "notes.tsv"
    neume("transcribe", audio, "--model", ours, "--precision", "fp32", "--pitch", "sung", "-o", notes)
    assert len(paper_notes(expected)) > 10
    assert np.loadtxt(notes) == pytest.approx(np.array(paper_notes(expected)), abs=1e-3)
    assert_same_logits(run_module(ours, frames[:110]), expected[:100].numpy(), frames)


def test_timm_weights_come_in_as_a_transcriber_or_as_first_weights(neume, shipped, tmp_path):
    weights, given, ours = load_file(shipped("efficientnet")), tmp_path / "given.pth", tmp_path / "ours.safetensors"
    torch.save({"epoch": 3, "state_dict": {f"module.{name}": tensor for name, tensor in weights.items()}}, given)
    import_weights(given, "-o", ours)
    neume("export", ours, "-o", tmp_path / "again.safetensors")
    again = load_file(tmp_path / "again.safetensors")
    assert again.keys() == weights.keys() and all(again[name].equal(weights[name].float()) for name in weights)

    for_images = timm.create_model("efficientnet_b0").state_dict()
    torch.save(for_images, given)
    assert "use it as start_from" in import_weights(given, "-o", ours)
    assert load_file(ours)["conv_stem.weight"].equal(for_images["conv_stem.weight"].sum(1, keepdim=True))


def test_files_that_are_not_such_weights_are_refused(shipped, tmp_path):
    torch.save(torch.nn.Linear(2, 2), tmp_path / "module.pth")
    (tmp_path / "cut.safetensors").write_bytes(shipped("efficientnet").read_bytes()[:-9])
    faults = {
        tmp_path / "module.pth": "holds more than weights",
        tmp_path / "cut.safetensors": "truncated",
        shipped("harmonic"): "not the weights of timm's or geffnet's efficientnet_b0",
    }
    for path, cause in faults.items():
        error = import_weights(path, "-o", tmp_path / "ours.safetensors", code=1)
        assert cause in error and path.name in error and error.count("\n") == 1
    assert not (tmp_path / "ours.safetensors").exists()
