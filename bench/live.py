"""Feeds `neume live` in real time, as a microphone would, and reports its delay and its share of a core."""

import argparse
import json
import os
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from bench.table import markdown

HEADER = ["Rate", "Notes", "Median delay", "Longest", "Share of a core", "First pitch within 50 cents of the last"]


def decode(arguments: argparse.Namespace, rate: int) -> bytes:
    options = ["-t", str(arguments.seconds), "-ac", "1", "-ar", str(rate), "-f", "f32le", "-"]
    return subprocess.check_output(["ffmpeg", "-nostdin", "-v", "error", "-i", arguments.audio, *options])


def feed(pipe: IO[bytes], samples: bytes, rate: int, block_s: float, start: float) -> None:
    """Each block is written when its last sample would have been recorded."""
    size = 4 * round(rate * block_s)
    with pipe:
        for first in range(0, len(samples), size):
            time.sleep(max(0, start + (first + size) / 4 / rate - time.monotonic()))
            pipe.write(samples[first : first + size])
            pipe.flush()


def measure(arguments: argparse.Namespace, rate: int, samples: bytes) -> list[str]:
    command = [arguments.program, "live", "--rate", str(rate), "--model", arguments.model]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdin and process.stdout
    start = time.monotonic()
    with ThreadPoolExecutor() as threads:
        threads.submit(feed, process.stdin, samples, rate, arguments.block_ms / 1000, start)
        lines = [(time.monotonic() - start, json.loads(line)) for line in process.stdout]
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or not lines:
        raise SystemExit("bench: neume live failed, or found no notes")
    delays = [1000 * (at - event["onset"]) for at, event in lines[::2]]
    pitches = [event["pitch"] for _, event in lines]
    near = statistics.mean(abs(first - last) <= 0.5 for first, last in zip(pitches[::2], pitches[1::2], strict=True))
    share = (usage.ru_utime + usage.ru_stime) / (len(samples) / 4 / rate)
    times = [f"{statistics.median(delays):.0f} ms", f"{max(delays):.0f} ms"]
    return [f"{rate} Hz", str(len(delays)), *times, f"{share:.1%}", f"{near:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.live", description=__doc__)
    parser.add_argument("audio", type=Path, help="a recording of singing")
    parser.add_argument("--seconds", type=float, default=20, help="how much of it to play")
    parser.add_argument("--rates", type=int, nargs="+", default=[16000, 44100, 48000], help="all play at once")
    parser.add_argument("--block-ms", type=float, default=10)
    parser.add_argument("--model", default="harmonic-live")
    parser.add_argument("--program", default="build/bin/neume")
    arguments = parser.parse_args()
    signals = {rate: decode(arguments, rate) for rate in arguments.rates}
    with ThreadPoolExecutor(len(signals)) as threads:
        print(markdown(HEADER, list(threads.map(lambda rate: measure(arguments, rate, signals[rate]), signals))))


if __name__ == "__main__":
    main()
