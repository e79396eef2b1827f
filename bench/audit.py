"""Measures `neume labels audit`: against Gong's lists, on planted faults and shifts, and beside librosa's CQT."""

import argparse
import json
import os
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench.programs import output_of
from bench.timing import best_seconds

Row = tuple[float, ...]
LISTS = ("deviated", "unplayed", "slow")
# Every other piece, by name. The default of --gamma was set on these.
CALIBRATION = ("alb_se2", "chpn-e01", "deb_menu", "mz_311_1", "scn15_11", "scn16_4")
MIR_ST500_VALIDATION = ("71", "82")
MIR_ST500_DELAY_S = 0.03


@dataclass(frozen=True)
class Song:
    audio: Path
    notes: list[Row]


def read_rows(path: Path) -> list[Row]:
    return [tuple(map(float, line.split())) for line in path.read_text().splitlines() if line[:1].isdigit()]


def key_of(row: Row) -> tuple[float, float]:
    return round(row[0], 4), round(row[2], 2)


def read_set(data: Path, name: str) -> list[Song]:
    if name == "mir-st500":
        folder = Path(os.environ["MIR_ST500"])
        labels = json.loads((folder / "labels.json").read_text())
        return [Song(folder / i / "Mixture.mp3", moved(labels[i], MIR_ST500_DELAY_S)) for i in MIR_ST500_VALIDATION]
    if name == "maps":
        pieces = sorted((data / "maps" / "audio").iterdir())
        return [Song(audio, read_rows(data / "maps" / "corrected" / f"{audio.stem}.txt")) for audio in pieces]
    clips = sorted((data / name / "valid").glob("*.opus"))
    return [Song(audio, read_rows(audio.with_suffix(".tsv"))) for audio in clips]


def moved(notes: list[Row], shift_s: float) -> list[Row]:
    return [(onset + shift_s, offset + shift_s, pitch) for onset, offset, pitch in notes if onset + shift_s >= 0]


def audit(program: Path, songs: list[Song], folder: Path) -> Any:
    """Audits with the default options, into `folder`/out/<the song's index>, and returns each song's report."""
    (folder / "audio").mkdir()
    for i, song in enumerate(songs):
        (folder / "audio" / f"{i}{song.audio.suffix}").symlink_to(song.audio)
    labels = folder / "labels.json"
    labels.write_text(json.dumps({i: song.notes for i, song in enumerate(songs)}))
    report = output_of([program, "labels", "audit", folder / "audio", labels, "-o", folder / "out", "--json"])
    return json.loads(report)["songs"]


def compare_lists(program: Path, maps: Path, *options: str | Path) -> dict[tuple[str, str], tuple[int, int, int]]:
    """For each list and each group of pieces: how many notes are in both, in ours, and in Gong's."""
    pieces = sorted(path.stem for path in (maps / "audio").iterdir())
    groups = {"all": pieces, "calibration": CALIBRATION, "others": sorted(set(pieces) - set(CALIBRATION))}
    counts = {}
    with tempfile.TemporaryDirectory() as out:
        output_of([program, "labels", "audit", maps / "audio", maps / "original", "-o", out, *options])
        for name in LISTS:
            for group, some in groups.items():
                ours = {(piece, key_of(row)) for piece in some for row in read_rows(Path(out, piece, f"{name}.tsv"))}
                gong = {(piece, key_of(row)) for piece in some for row in read_rows(maps / name / f"{piece}.txt")}
                counts[name, group] = len(ours & gong), len(ours), len(gong)
    return counts


def plant_faults(notes: list[Row], rng: random.Random) -> list[tuple[Row, str]]:
    """Moves 4% of the notes by 80 to 140 ms and 4% by an octave, and adds 4% that start where no other does."""
    planted = []
    for onset, offset, pitch in notes:
        draw, move_s = rng.random(), rng.choice((-1, 1)) * rng.uniform(0.08, 0.14)
        if draw < 0.04 and onset + move_s >= 0:
            planted.append(((onset + move_s, offset + move_s, pitch), "deviated"))
        elif 0.04 <= draw < 0.08:
            planted.append(((onset, offset, pitch + rng.choice((-12, 12))), "octave"))
        else:
            planted.append(((onset, offset, pitch), "untouched"))
    wanted = len(notes) + sum(rng.random() < 0.04 for _ in notes)
    while len(planted) < wanted:
        onset = rng.uniform(notes[0][0], notes[-1][1])
        nearest = min(notes, key=lambda note: abs(note[0] - onset))
        if abs(nearest[0] - onset) > 0.15:
            planted.append(((onset, onset + rng.uniform(0.15, 0.4), nearest[2] + rng.randint(-5, 5)), "unplayed"))
    return [(tuple(round(value, 4) for value in row), fault) for row, fault in planted]


def find_planted(program: Path, songs: list[Song], seeds: int) -> tuple[Counter[str], Counter[str]]:
    """By kind, how many notes there were and how many were found: in the list of their own fault, or for untouched
    notes, missing from the corrected labels."""
    total: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for seed in range(seeds):
        rng = random.Random(seed)
        planted = [plant_faults(song.notes, rng) for song in songs]
        faulty = [Song(song.audio, [row for row, _ in rows]) for song, rows in zip(songs, planted, strict=True)]
        with tempfile.TemporaryDirectory() as folder:
            audit(program, faulty, Path(folder))
            for i, rows in enumerate(planted):
                files = Path(folder, "out", str(i)).iterdir()
                lists = {path.stem: set(map(key_of, read_rows(path))) for path in files}
                for row, fault in rows:
                    total[fault] += 1
                    untouched = fault == "untouched"
                    found[fault] += key_of(row) not in lists["corrected"] if untouched else key_of(row) in lists[fault]
    return total, found


def shift_errors_s(program: Path, songs: list[Song], seeds: int) -> list[float]:
    """How far each measured shift is from undoing a random one of up to 2 s; infinite if none was measured."""
    errors = []
    for seed in range(seeds):
        rng = random.Random(seed)
        shifts = [rng.uniform(-2, 2) for _ in songs]
        shifted = [Song(song.audio, moved(song.notes, shift)) for song, shift in zip(songs, shifts, strict=True)]
        with tempfile.TemporaryDirectory() as folder:
            reports = audit(program, shifted, Path(folder))
        for i, shift in enumerate(shifts):
            measured = reports[str(i)]["shift"]
            errors.append(float("inf") if measured is None else abs(measured + shift))
    return errors


def print_planted(name: str, total: Counter[str], found: Counter[str]) -> None:
    faults = sorted(set(total) - {"untouched"})
    share = sum(found[fault] for fault in faults) / sum(total[fault] for fault in faults)
    kinds = ", ".join(f"{fault} {found[fault]}/{total[fault]}" for fault in faults)
    changed = found["untouched"] / total["untouched"]
    print(f"{name}: found {share:.1%} ({kinds}); untouched notes changed {changed:.2%}")


def print_lists(program: Path, maps: Path) -> None:
    estimates: list[str | Path] = ["--estimate", maps / "cnn", "--estimate", maps / "google"]
    for method, given in (("slope", estimates), ("slope", []), ("paper", estimates)):
        print(f"--method {method}, {'with both' if given else 'without'} estimates")
        for (name, group), (both, ours, gong) in compare_lists(program, maps, "--method", method, *given).items():
            scores = f"P {both / max(ours, 1):.2f}  R {both / gong:.2f}  F1 {2 * both / (ours + gong):.3f}"
            print(f"  {name:9}{group:12}{both:4} of {ours:4} listed, of Gong's {gong:3}  {scores}")


def print_speed(program: Path, audio: Path, notes: Path) -> None:
    """The whole command on one thread, against librosa's transform alone, over the same 88 keys."""
    import librosa

    samples, rate_hz = librosa.load(audio, sr=None)
    ours = best_seconds(lambda: output_of([program, "labels", "audit", audio, notes, "--threads", "1"]))
    length_s = len(samples) / rate_hz
    print(f"neume labels audit: {length_s / ours:.0f}x real time")
    cqt = partial(librosa.cqt, sr=rate_hz, fmin=27.5, bins_per_octave=24, n_bins=176)
    # librosa is far faster when it can halve the hop with each octave, so it also gets the nearest power of two.
    for hop, seconds in ((round(rate_hz * 102 / 44100), 5), (2 ** round(rate_hz * 102 / 44100).bit_length() // 2, 30)):
        part = samples[: round(seconds * rate_hz)]
        theirs = best_seconds(partial(cqt, part, hop_length=hop), warm_up=True)
        print(
            f"librosa.cqt, hop {hop}: {seconds / theirs:.1f}x; Neume is {length_s / ours * theirs / seconds:.0f}x that"
        )


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.audit", description=__doc__)
    parser.add_argument("check", choices=("lists", "planted", "shifts", "speed"))
    parser.add_argument(
        "--sets", default="ssvd,pjs,nit,singreal,mir-st500", help="for planted and shifts; maps is one too"
    )
    parser.add_argument("--seeds", type=int, default=3, help="how often each song is used")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    arguments = parser.parse_args()
    program, data = arguments.build / "bin" / "neume", Path(os.environ["NEUME_DATA"]).resolve()
    if arguments.check == "lists":
        return print_lists(program, data / "maps")
    if arguments.check == "speed":
        return print_speed(program, data / "maps/audio/mz_311_1.flac", data / "maps/original/mz_311_1.txt")
    all_notes: Counter[str] = Counter()
    all_found: Counter[str] = Counter()
    for name in arguments.sets.split(","):
        if arguments.check == "shifts":
            errors = shift_errors_s(program, read_set(data, name), arguments.seeds)
            print(f"{name}: {sum(e <= 0.02 for e in errors)} of {len(errors)} within 20 ms; worst {max(errors):.3f} s")
            continue
        total, found = find_planted(program, read_set(data, name), arguments.seeds)
        print_planted(name, total, found)
        all_notes += total
        all_found += found
    if all_notes:
        print_planted("all", all_notes, all_found)


if __name__ == "__main__":
    main()
