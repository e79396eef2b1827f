import json
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from safetensors import safe_open
from safetensors.numpy import load_file, save_file


def metadata_of(checkpoint):
    with safe_open(checkpoint, "np") as file:
        return json.loads(file.metadata()["neume"])


@pytest.fixture
def export(neume, tmp_path):
    """A checkpoint in ONNX Runtime, once the file and its thresholds have been checked."""

    def run(checkpoint):
        path = tmp_path / "model.onnx"
        neume("export", checkpoint, "-o", path)
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        metadata, decoder = session.get_modelmeta().custom_metadata_map, metadata_of(checkpoint)["decoder"]
        for name in ("onset_threshold", "silence_threshold"):
            assert float(metadata[name]) == pytest.approx(decoder[name])
        return session, metadata

    return run


def test_efficientnet_gives_our_outputs_for_any_batch(export, shipped, sung, run_module, assert_same_logits):
    session, _ = export(shipped("efficientnet"))
    frames = sung[1][:100]
    expected, windows = run_module(shipped("efficientnet"), frames), sliding_window_view(frames, 11, 0)[:, None]
    assert expected.std(0).min() > 0.1
    for batch in (1, 90):
        (outputs,) = session.run(["outputs"], {"windows": windows[:batch]})
        assert_same_logits(outputs, expected[:batch], frames)


@pytest.mark.parametrize("kind", ["shipped", "lookahead-8"])
def test_harmonic_gives_our_outputs_for_any_batch_and_length(
    kind, build_dir, export, shipped, sung, run_module, tmp_path
):
    checkpoint = shipped("harmonic")
    if kind == "lookahead-8":
        subprocess.run([build_dir / "bin" / "write_random_checkpoints", tmp_path], check=True)
        checkpoint = tmp_path / "harmonic.safetensors"
        metadata = metadata_of(checkpoint)
        metadata["hyperparameters"]["lookahead"] = [8]
        # It pools around one pitch fewer.
        weights = load_file(checkpoint)
        weights["from_pitch.conv.weight"] = weights["from_pitch.conv.weight"][:, 32:].copy()
        save_file(weights, checkpoint, {"neume": json.dumps(metadata)})
    session, metadata = export(checkpoint)
    context = int(metadata["past_frames"]), int(metadata["future_frames"])
    assert kind == "shipped" or context[1] <= 8

    def ours(frames):
        levels = sliding_window_view(np.pad(frames.max(1), (128, 0)), 129).max(1, keepdims=True)
        return run_module(checkpoint, np.pad(frames / np.maximum(levels, 1e-4), (context, (0, 0))))

    frames = sung[1]
    for clips in (np.stack([frames[:250], frames[-250:] / 30]), frames[None, 40:41]):
        (outputs,) = session.run(["outputs"], {"frames": clips})
        assert outputs == pytest.approx(np.stack([ours(clip) for clip in clips]), abs=1e-4)


def test_a_checkpoint_that_cannot_be_exported_is_named_with_the_cause(neume, shipped, tmp_path):
    path, weights, metadata = (
        tmp_path / "c.safetensors",
        load_file(shipped("harmonic")),
        metadata_of(shipped("harmonic")),
    )
    faults = {
        "truncated": lambda: path.write_bytes(shipped("harmonic").read_bytes()[:-9]),
        "is newer than": lambda: save_file(weights, path, {"neume": json.dumps(metadata | {"format_version": 99})}),
        "does not match harmonic": lambda: save_file(
            {"x": weights["output.bias"]}, path, {"neume": json.dumps(metadata)}
        ),
    }
    for cause, damage in faults.items():
        damage()
        for output in (tmp_path / "out.onnx", tmp_path / "out.safetensors"):
            error = neume("export", path, "-o", output, code=1).stderr
            assert error.startswith(f"neume: {path}: ") and cause in error and not output.exists()
    assert "use one of efficientnet, harmonic" in neume("export", "separator", "-o", tmp_path / "s.onnx", code=1).stderr
