import dataclasses
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

RATE = 44100


@pytest.fixture(scope="module")
def samples(tune):
    return soundfile.read(tune, dtype="float32")[0]


@pytest.fixture(scope="module")
def notes(api, tune):
    found = api.transcribe(tune)
    assert len(found) >= 10
    return found


def test_a_file_its_samples_and_the_command_give_the_same_notes(api, neume, tune, samples, notes, tmp_path):
    assert api.transcribe(str(tune)) == notes
    assert api.transcribe(samples, RATE) == notes
    for name, options, flags in [
        ("a.csv", {}, []),
        ("a.mid", {"bends": True, "tempo": 90}, ["--bends", "--tempo", 90]),
        ("a.musicxml", {"tempo": "auto", "quantize": "1/8"}, ["--tempo", "auto", "--quantize", "1/8"]),
    ]:
        notes.write(tmp_path / "python" / name, **options)
        neume("transcribe", tune, "-o", tmp_path / name, *flags)
        assert (tmp_path / "python" / name).read_bytes() == (tmp_path / name).read_bytes()


def test_options_mean_what_the_commands_do(api, neume, tune):
    found = api.transcribe(tune, pitch="sung", start=2, end=5, onset_threshold=0.2, silence_threshold=0.7, threads=1)
    flags = ["--pitch", "sung", "--start", 2, "--end", 5, "--onset-threshold", 0.2, "--silence-threshold", 0.7]
    expected = np.loadtxt(neume("transcribe", tune, *flags, "-o", "-").stdout.splitlines())
    np.testing.assert_allclose(np.asarray(found), expected, atol=5e-4)


def test_arrays_are_read_as_a_file_of_them_would_be(api, samples, notes, tmp_path):
    assert api.transcribe(samples.astype(np.float64), float(RATE)) == notes
    assert api.transcribe(np.repeat(samples, 2)[::2], np.int64(RATE)) == notes
    opposed = np.stack([samples, -samples])
    assert api.transcribe(opposed, RATE) == api.transcribe(opposed.T, RATE) == notes
    assert api.transcribe(np.stack([0 * samples, samples]), RATE, channel=0) == []
    integers = (samples * 32767).astype(np.int16)
    soundfile.write(tmp_path / "16.wav", integers, RATE)
    assert api.transcribe(integers, RATE) == api.transcribe(tmp_path / "16.wav")
    np.testing.assert_array_equal(api.cqt(np.full(5000, 192, np.uint8), RATE), api.cqt(np.full(5000, 0.5), RATE))
    for shape in [0, 7, (0, 2), (2, 0)]:
        assert np.asarray(api.transcribe(np.zeros(shape), RATE)).shape == (0, 3)


def test_errors_are_exceptions_that_name_the_cause(api, tune, samples, tmp_path):
    for message, arguments, options in [
        ("give sample_rate", [samples], {}),
        ("its own sample rate", [tune, RATE], {}),
        ("whole number", [samples, 44.1], {}),
        ("complex", [samples.astype(complex), RATE], {}),
        ("int64", [[1, 2, 3], RATE], {}),
        ("shape", [np.zeros((100, 168)), RATE], {}),
        ("score, sung", [tune], {"pitch": "exact"}),
        ("channel is -1", [tune], {"channel": -1}),
    ]:
        with pytest.raises(api.UsageError, match=message):
            api.transcribe(*arguments, **options)
    with pytest.raises(api.Error, match="1.000 s is NaN"):
        api.transcribe(np.r_[np.zeros(RATE), np.nan], RATE)
    with pytest.raises(api.Error, match="gone\udcff.wav"):
        api.transcribe(tmp_path / "gone\udcff.wav")
    with pytest.raises(api.Error, match="shipped models are .*harmonic"):
        api.Transcriber("nothing")
    with pytest.raises(TypeError, match="colour"):
        api.transcribe(tune, colour=1)


def test_cqt_is_the_commands(api, neume, tune, samples, tmp_path):
    neume("features", tune, "-o", tmp_path / "a.npy")
    for frames in [api.cqt(tune), api.cqt(samples, RATE)]:
        np.testing.assert_array_equal(frames, np.load(tmp_path / "a.npy"), strict=True)


@pytest.mark.parametrize("block", [100, 4410, 10**7])
def test_a_stream_gives_the_notes_of_the_whole(api, samples, block):
    stream = api.Stream(RATE)
    events = [event for i in range(0, len(samples), block) for event in stream.push(samples[i : i + block])]
    events += stream.finish()
    expected = api.transcribe(samples, RATE, model="harmonic-live", pitch="sung")
    assert len(expected) >= 10
    assert [kind for kind, _ in events] == ["start", "end"] * len(expected)
    assert [note for _, note in events[1::2]] == expected
    with pytest.raises(api.UsageError, match="mono"):
        api.Stream(RATE).push(np.zeros((block, 2), np.float32))


def test_note_files_and_scores(api, neume, notes, tmp_path):
    late = [dataclasses.replace(note, pitch=note.pitch + (i == 0)) for i, note in enumerate(notes)]
    api.write_notes({"a": notes, "b": np.asarray(notes)}, tmp_path / "right.json")
    api.write_notes({"a": late, "b": notes}, tmp_path / "found.json")
    songs = api.read_songs(tmp_path / "right.json")
    assert list(songs) == ["a", "b"]
    np.testing.assert_allclose(np.asarray(songs["b"]), np.asarray(notes), atol=1e-6)
    with pytest.raises(api.Error, match="2 songs"):
        api.read_notes(tmp_path / "right.json")

    files = tmp_path / "right.json", tmp_path / "found.json"
    assert api.evaluate(*files) == json.loads(neume("evaluate", *files, "--json").stdout)
    scores = api.evaluate(notes, late[::-1])
    assert (scores["COn"]["f1"], scores["COnP"]["f1"]) == (1, pytest.approx(1 - 1 / len(notes)))
    with pytest.warns(UserWarning, match="empty estimate"):
        assert api.evaluate(notes, [])["COn"]["f1"] == 0
    for row, message in [((1, 1, 60), "must end after"), ((0, 1, 440), "not Hz"), ((0, 1), "give a Note")]:
        with pytest.raises(api.UsageError, match=message):
            api.evaluate(notes, [row])


def test_arranging(api, tmp_path):
    arranged = api.arrange([(0.02, 0.49, 60), (0.51, 0.97, 62)], tempo=120, downbeat=0, quantize="1/4", transpose=2)
    assert np.asarray(arranged).tolist() == [[0, 0.5, 62], [0.5, 1, 64]]
    assert arranged.tempo == 120
    with pytest.raises(TypeError, match="quantise"):
        arranged.write(tmp_path / "a.mid", quantise="1/4")
    with pytest.raises(TypeError, match="tempo cannot be 'fast'"):
        arranged.write(tmp_path / "a.mid", tempo="fast")
    assert not list(tmp_path.iterdir())


def test_a_chart_keeps_its_headers_and_lyrics(api, tmp_path):
    (tmp_path / "a.txt").write_text("#TITLE:T\n#ARTIST:Me\n#MP3:a.mp3\n#BPM:300\n#GAP:0\n: 0 4 0 歌\n: 8 4 2 la\nE\n")
    chart = api.read_notes(tmp_path / "a.txt")
    chart.write(tmp_path / "b.txt")
    assert "#ARTIST:Me" in (tmp_path / "b.txt").read_text()
    assert api.read_notes(tmp_path / "b.txt") == chart
    assert "歌" in chart[0].lyric


def test_notes_can_be_pickled(notes):
    copy = pickle.loads(pickle.dumps(notes))
    assert (copy, copy.id) == (notes, "tune")
    np.testing.assert_array_equal(copy.pitch_curve, notes.pitch_curve)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2 if sys.platform == "linux" else False, reason="one processor")
def test_a_batch_gives_each_files_notes_or_its_error(api, tune, notes, tmp_path):
    first, failure, last = api.Transcriber().transcribe_all(iter([tune, tmp_path / "gone.wav", str(tune)]))
    assert first == last == notes and first.id == "tune"
    assert isinstance(failure, api.Error) and "gone.wav" in str(failure)
    assert api.Transcriber().transcribe_all([]) == []


def test_calls_on_one_transcriber_overlap(api, tune, notes):
    transcriber, both_inside = api.Transcriber(threads=1), threading.Barrier(2, timeout=60)
    with ThreadPoolExecutor(2) as threads:
        calls = [threads.submit(transcriber.transcribe, tune, progress=lambda _: both_inside.wait()) for _ in range(2)]
        assert [call.result() for call in calls] == [notes, notes]


def test_other_threads_run_during_a_call(api, tune, notes, tmp_path):
    os.mkfifo(tmp_path / "pipe")  # The call waits in native code until the other thread has written all of it.
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[tune.read_bytes()]).start()
    assert api.transcribe(tmp_path / "pipe") == notes


def test_progress_can_cancel_and_the_transcriber_goes_on(api, samples, notes):
    transcriber, fractions = api.Transcriber(), []
    transcriber.transcribe(np.tile(samples, 5), RATE, progress=fractions.append)
    assert len(fractions) > 1 and fractions == sorted(fractions) and fractions[-1] == pytest.approx(1)
    with pytest.raises(ZeroDivisionError):
        transcriber.transcribe(samples, RATE, progress=lambda _: 1 / 0)
    assert transcriber.transcribe(samples, RATE) == notes


def test_a_signal_interrupts_a_long_call(api):
    transcriber, silence, fractions = api.Transcriber(), np.zeros(3600 * 8000, np.float32), []
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            transcriber.transcribe(silence, 8000, progress=fractions.append)  # `append` looks for no signals.
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert max(fractions, default=0) < 0.9


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_use_its_parents_transcriber(api, tune, notes):
    transcriber = api.Transcriber(threads=2)
    transcriber.transcribe(tune)
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: sys.exit(transcriber.transcribe(tune) != notes), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it reads an ELF file")
def test_the_module_exports_only_its_entrance(api):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", api._core.__file__], text=True)
    assert symbols.split() == ["PyInit_core"]
