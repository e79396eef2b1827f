"""The training benchmark's PyTorch networks must be Neume's, or its comparison means nothing."""

import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from bench.training_peers import load_network  # noqa: E402


def test_the_benchmarks_harmonic_gives_the_modules_logits(build_dir, tmp_path):
    checkpoint = build_dir / "share" / "neume" / "models" / "harmonic.safetensors"
    frames = torch.rand(300, 168, generator=torch.Generator().manual_seed(1)) ** 20
    save_file({"frames": frames}, tmp_path / "arrays")
    subprocess.run([build_dir / "bin" / "run_module", checkpoint, tmp_path / "arrays"], check=True)
    ours = load_file(tmp_path / "arrays")["outputs"][:, :2]

    with torch.inference_mode():
        logits, _ = load_network(checkpoint, torch.channels_last).eval()(frames.unsqueeze(0))
    past = (len(frames) - len(ours)) // 2 + 1  # The network reads two more frames back than ahead.
    assert ours.std(0).min() > 0.1
    assert (logits[0, past : past + len(ours)] - ours).abs().max() <= 1e-3


def test_the_benchmarks_separator_takes_the_shipped_weights(build_dir):
    network = load_network(build_dir / "share" / "neume" / "models" / "separator.safetensors", torch.channels_last)
    assert network(torch.rand(1, 8, 512)).shape == (1, 8, 512)
