import subprocess

import numpy as np
import timm
import torch
from safetensors.torch import load_file, save_file


def test_the_module_gives_timms_logits_with_the_shipped_weights(neume, build_dir, tmp_path):
    checkpoint = build_dir / "share" / "neume" / "models" / "efficientnet.safetensors"
    neume("demo", "-o", tmp_path / "tune.wav")
    neume("features", tmp_path / "tune.wav", "-o", tmp_path / "tune.npy")
    frames = torch.from_numpy(np.load(tmp_path / "tune.npy"))[:150]
    save_file({"frames": frames}, tmp_path / "arrays")
    subprocess.run([build_dir / "bin" / "run_module", checkpoint, tmp_path / "arrays"], check=True)

    peer = timm.create_model("efficientnet_b0", in_chans=1, num_classes=18).eval()
    peer.load_state_dict(load_file(checkpoint), strict=True)
    with torch.inference_mode():
        expected = peer(frames.unfold(0, 11, 1).unsqueeze(1))

    assert round(sum(parameter.numel() for parameter in peer.parameters()), -4) == 4_030_000
    assert expected.std(0).min() > 0.1
    assert (load_file(tmp_path / "arrays")["outputs"] - expected).abs().max() <= 1e-4
