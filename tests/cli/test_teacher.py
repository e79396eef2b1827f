"""scripts/teacher, with an untrained Whisper, on copies of one tune; and training on what it writes."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
import torch
from safetensors import safe_open
from safetensors.numpy import load_file
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperModel

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "teacher"
SONGS = (1, 65, 66, 75, 76, 77, 79, 80, 81, 85, 91, 95)
FRAME_S = 1024 / 44100


def teach(folder, *more):
    command = [sys.executable, "-B", SCRIPT, ".", "songs", "voices", "--whisper", "whisper", "--steps", "50", *more]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def taught(neume, tune, tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    voice, rate = soundfile.read(tune)
    voice = soxr.resample(voice, rate, 16000)
    notes = neume("transcribe", tune, "-o", "-", "--format", "tsv").stdout

    def write(name, samples):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, samples, 16000, format="WAV")

    for name in ("ssvd", "pjs", "nit"):
        write(f"{name}/train/a.opus", voice)
        (folder / name / "train/a.tsv").write_text(notes)
    noise = np.random.default_rng(1).normal(0, 0.1, len(voice))
    for singer in ("amy", "annar"):
        write(f"mir1k/Wavfile/{singer}_1_01.opus", np.stack([noise, voice], 1))
    for song in SONGS:
        write(f"songs/{song}/Mixture.mp3", voice + 3 * voice.std() * noise)
        write(f"voices/{song}.wav", voice)
    early = np.loadtxt(folder / "ssvd/train/a.tsv") - [0.03, 0.03, 0]
    (folder / "songs/labels.json").write_text(json.dumps({song: early.tolist() for song in SONGS}))

    torch.manual_seed(1)
    small = {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 96, "decoder_ffn_dim": 96}
    WhisperModel(WhisperConfig(d_model=96, init_std=0.1, **small)).save_pretrained(folder / "whisper")
    WhisperFeatureExtractor().save_pretrained(folder / "whisper")
    process = teach(folder, "-o", "teacher")
    assert process.returncode == 0, process.stderr
    return folder


def test_the_teacher_marks_the_notes_of_a_clip_that_has_no_labels(taught):
    assert [path.name for path in (taught / "teacher/mir1k").iterdir()] == ["amy_1_01.safetensors"]
    arrays = load_file(taught / "teacher/mir1k/amy_1_01.safetensors")
    onsets, offsets, _ = (np.loadtxt(taught / "ssvd/train/a.tsv") / FRAME_S).round().astype(int).T
    sung = np.concatenate([np.arange(*note) for note in zip(onsets, offsets, strict=True)])
    for manner in ("pop", "solo"):
        onset, silence = arrays[manner].astype(float).T
        assert max(range(-6, 7), key=lambda shift: onset[onsets + shift].mean()) == 0
        assert onset[onsets].mean() > 3 * onset.mean()
        assert np.delete(silence, sung).mean() > 5 * silence[sung].mean()


def test_a_model_trains_on_the_teachers_files_and_says_so(neume, taught, tune):
    (taught / "c.yaml").write_text("""
        model: {architecture: harmonic, head: curve, level: running, settings: {teacher_features: 64}}
        sets:
          ssvd: {folder: ssvd/train, backing_chance: 0.5, backing_weight: 1,
                 teacher: {files: "../../teacher/ssvd/{id}.safetensors", backed: pop}}
          pjs: {folder: pjs/train, teacher: {files: "../../teacher/pjs/{id}.safetensors", alone: solo}}
          nit: {folder: nit/train}
        train: {steps: 40, batch: 4, frames: 64, log_every: 20, learning_rate: 0.003, tune_on: none}""")
    neume("train", "c.yaml", cwd=taught)
    first, last = map(json.loads, (taught / "runs/c/metrics.jsonl").read_text().splitlines())
    assert last["loss"] < first["loss"] and first["skipped"] == last["skipped"] == 0
    with safe_open(taught / "runs/c/last.safetensors", "np") as checkpoint:
        credited = json.loads(checkpoint.metadata()["neume"])["training_data"]
    assert credited == ["ssvd (partly model-labelled)", "pjs (model-labelled)", "nit"]
    neume("transcribe", tune, "--model", "runs/c/last.safetensors", "-o", "tune.tsv", cwd=taught)

    refusal = neume("train", "c.yaml", "run=other", "model.settings.teacher_features=8", cwd=taught, code=1)
    assert "'features' is" in refusal.stderr


def test_an_existing_folder_is_left_alone(taught):
    process = teach(taught, "-o", "songs")
    assert process.returncode == 2 and "exists already" in process.stderr
