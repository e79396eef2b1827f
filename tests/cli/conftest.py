import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CONFIG = """
device: cpu
model:
  architecture: harmonic
  head: curve
  level: running
  decoder: interpolated
  settings: {width: 32, pitch_dilations: [1], pitch_bin_taps: [1], time_dilations: [1, 2]}
sets:
  tunes:
    audio: songs/{id}.wav
    notes: songs/{id}.tsv
    splits: {valid: c, test: d}
    backing_chance: 0.2
    backing_weight: 1
augment: {transpose_bins: 2, speed: [0.9, 1.1], backing_db: -30, noise_db: -60, reverb_chance: 0.1, equaliser_db: 1}
loss: {onset_sigma_frames: 1, onset_positive_weight: 4}
train: {steps: 150, batch: 4, frames: 64, learning_rate: 0.02, schedule: linear, dropout: 0.05, log_every: 10,
        save_every: 30}
"""


@pytest.fixture(scope="session")
def encode(tune):
    """Has ffmpeg write the tune to a path, with options for the output."""

    def run(path, *options, loops=0, extra_input=()):
        path.parent.mkdir(parents=True, exist_ok=True)
        source = ["-stream_loop", str(loops), "-i", tune, *extra_input]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *source, *map(str, options), f"file:{path}"], check=True)
        return path

    return run


@pytest.fixture(scope="session")
def measure_memory(build_dir):
    """Runs the program, and returns the finished process and its peak memory in MB."""
    between = Path(__file__).resolve().parents[2] / "bench" / "measure.py"

    def run(*arguments, **options):
        command = [sys.executable, "-S", between, build_dir / "bin/neume", *arguments]
        process = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        return process, float(process.stdout.split()[-1])

    return run


@pytest.fixture(scope="session")
def untrained(build_dir, tmp_path_factory):
    """The path of an untrained checkpoint of each architecture. They find notes in anything, and always the same."""
    folder = tmp_path_factory.mktemp("models")
    subprocess.run([build_dir / "bin" / "write_random_checkpoints", folder], check=True)
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture(scope="session")
def tune_labels(tune):
    """The notes that the tune was made from, as TSV."""
    pitches = [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62]
    times = [0.5 * beat for beat in [*range(1, 14), 14.5, 15, 17]]
    path = tune.with_name("right.labels")
    path.write_text("".join(f"{times[i]}\t{times[i + 1]}\t{pitch}\n" for i, pitch in enumerate(pitches)))
    return path


@pytest.fixture(scope="session")
def faulty_labels(tune_labels):
    """The same with the fourth note 120 ms late, the eighth an octave up, and a note added at the end."""
    rows = tune_labels.read_text().splitlines()
    rows[3], rows[7] = "2.12\t2.62\t67", "4.0\t4.5\t74"
    path = tune_labels.with_name("faulty.labels")
    path.write_text("\n".join([*rows, "8.7\t8.95\t65\n"]))
    return path


@pytest.fixture(scope="session")
def project(neume, tune, tmp_path_factory):
    """A folder with a config and four copies of the tune, labelled by the default model."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "songs").mkdir()
    for name in "abcd":
        shutil.copy(tune, folder / "songs" / f"{name}.wav")
    neume("transcribe", folder / "songs", "--format", "tsv")
    (folder / "c.yaml").write_text(CONFIG)
    return folder
