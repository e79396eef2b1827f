"""librosa, Basic Pitch and mir_eval, called as their users call them."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

import librosa
import mir_eval.transcription
import numpy as np
import onnxruntime
import scipy.fft
from numpy.typing import NDArray

from bench.inputs import RATE_HZ

Floats = NDArray[np.float32]
HOP_SAMPLES = 1024


def load(path: Path) -> Floats:
    return np.asarray(librosa.load(path, sr=RATE_HZ)[0])


def cqt(samples: Floats, fft_threads: int = 1) -> Floats:
    """[168, frames]"""
    fmin = float(librosa.note_to_hz("C2"))
    with scipy.fft.set_workers(fft_threads):
        spectrum = librosa.cqt(samples, sr=RATE_HZ, hop_length=HOP_SAMPLES, fmin=fmin, n_bins=168, bins_per_octave=24)
    return np.asarray(np.abs(spectrum))


def windows(spectrum: Floats) -> Floats:
    """[frames, 1, 168, 11], as a view."""
    view = np.lib.stride_tricks.sliding_window_view(np.pad(spectrum, ((0, 0), (5, 5))), 11, axis=1)
    return view.transpose(1, 0, 2)[:, None]


def paper_windows(path: Path) -> Floats:
    samples = load(path)
    return windows(cqt(samples / max(float(np.abs(samples).max()), 1e-9)))


def onnx_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class BasicPitch:
    """The two steps of its `predict`, with that function's defaults, on ONNX Runtime."""

    def __init__(self, threads: int) -> None:
        logging.disable(logging.WARNING)  # It warns of each runtime that is not installed.
        from basic_pitch import ICASSP_2022_MODEL_PATH, inference, note_creation

        logging.disable(logging.NOTSET)
        self.infer, self.make_notes = inference.run_inference, note_creation.model_output_to_notes
        self.model = inference.Model(ICASSP_2022_MODEL_PATH)
        self.model.model = onnx_session(ICASSP_2022_MODEL_PATH, threads)

    def seconds(self, path: Path) -> tuple[float, float]:
        """The time to the network's outputs, and the time to the notes."""
        start = time.perf_counter()
        outputs = self.infer(path, self.model)
        network_s = time.perf_counter() - start
        self.make_notes(outputs, onset_thresh=0.5, frame_thresh=0.3, min_note_len=11)
        return network_s, time.perf_counter() - start


def scorer(reference: Path, estimate: Path) -> Callable[[], None]:
    """Reads two note files, and returns a function that computes COn, COnP and COnPOff."""
    ref, est = np.loadtxt(reference), np.loadtxt(estimate)
    notes = ref[:, :2], mir_eval.util.midi_to_hz(ref[:, 2]), est[:, :2], mir_eval.util.midi_to_hz(est[:, 2])

    def score() -> None:
        mir_eval.transcription.onset_precision_recall_f1(ref[:, :2], est[:, :2])
        mir_eval.transcription.precision_recall_f1_overlap(*notes, offset_ratio=None)
        mir_eval.transcription.precision_recall_f1_overlap(*notes)

    return score
