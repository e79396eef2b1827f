#!/usr/bin/env python3
"""Downloads MIR-ST500's songs with yt-dlp, as FOLDER/train/ID/Mixture.mp3 and FOLDER/test/ID/Mixture.mp3.

Run it again to go on: songs that are there are kept, and the others are tried again. FOLDER/not-downloaded.tsv lists
what is gone and what failed. The exit code is 1 if a song failed, and 0 if each is there or gone.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

AUDIO = "Mixture.mp3"
REPORT = "not-downloaded.tsv"
LAST_TRAINING_SONG = 400
MOST_FAILURES_IN_A_ROW = 5
# YouTube also says "Video unavailable" to those whom it has throttled or blocked.
REFUSED = re.compile(r"try again later|content isn.t available|not a bot", re.IGNORECASE)
GONE = re.compile(
    r"video unavailable|private video|video is private|been removed|been terminated|no longer available|copyright"
    r"|video is not available|available in your country",
    re.IGNORECASE,
)


def song_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="Options after -- go to yt-dlp, as in: -- --sleep-interval 5",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("links", type=Path, help="the set's MIR-ST500_link.json")
    parser.add_argument("-o", "--folder", type=Path, default=Path("data/MIR-ST500"), help="default: %(default)s")
    parser.add_argument("--songs", type=song_range, metavar="FIRST-LAST", help="such as 401-500 (default: all)")
    parser.add_argument("--yt-dlp", default="yt-dlp", metavar="PROGRAM", help="default: the one on the PATH")
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    return parser.parse_args(sys.argv[1:end], argparse.Namespace(options=sys.argv[end + 1 :]))


def read_links(path: Path) -> dict[int, str]:
    try:
        links = json.loads(path.read_bytes())
    except ValueError as error:
        raise SystemExit(f"{path}: not JSON: {error}") from None
    if not isinstance(links, dict) or not links:
        raise SystemExit(f'{path}: the form is {{"1": "https://...", ...}}')
    for song, link in links.items():
        if not song.isdecimal() or not re.fullmatch(r"https?://\S+", str(link)):
            raise SystemExit(f"{path}: {song!r} is not a song's number with a web link; give MIR-ST500_link.json")
    return dict(sorted((int(song), link) for song, link in links.items()))


def song_folder(folder: Path, song: int) -> Path:
    """Where the authors' script puts the song, unless it is already directly in `folder`."""
    if (folder / str(song)).is_dir():
        return folder / str(song)
    return folder / ("train" if song <= LAST_TRAINING_SONG else "test") / str(song)


def download(program: Sequence[str], link: str, target: Path) -> str | None:
    """Returns why it failed, if it did. Until the song is whole, it stays in a hidden folder where yt-dlp resumes."""
    work = target.parent.absolute() / ".download"
    work.mkdir(parents=True, exist_ok=True)
    converted = work / AUDIO
    converted.unlink(missing_ok=True)  # A conversion that was interrupted looks like a whole one.
    template = str(converted.with_suffix("")).replace("%", "%%") + ".%(ext)s"
    audio = ["--format", "bestaudio/best", "--extract-audio", "--audio-format", "mp3", "--audio-quality", "320K"]
    command = [*program, "--no-playlist", "--abort-on-unavailable-fragments", *audio, "--output", template, "--", link]
    process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if process.returncode == 0 and converted.is_file() and converted.stat().st_size > 0:
        converted.rename(target)
        shutil.rmtree(work)
        return None
    lines = process.stderr.strip().splitlines()
    errors = [line for line in lines if line.startswith("ERROR")] or lines
    return " ".join(errors[-1].split()) if errors else f"yt-dlp exited with {process.returncode} and wrote no {AUDIO}"


def write_report(path: Path, rows: dict[int, str]) -> None:
    unfinished = path.with_suffix(".part")
    unfinished.write_text("".join(f"{song}\t{rows[song]}\n" for song in sorted(rows)), encoding="utf-8")
    unfinished.replace(path)


def read_report(path: Path) -> dict[int, str]:
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {int(song): rest for song, _, rest in (line.partition("\t") for line in lines) if song.isdecimal()}


def main() -> int:
    arguments = parse_arguments()
    links = {song: link for song, link in read_links(arguments.links).items() if song in (arguments.songs or [song])}
    if not shutil.which(arguments.yt_dlp):
        raise SystemExit(f"{arguments.yt_dlp}: not found; install yt-dlp and ffmpeg, or name it with --yt-dlp")
    program = [arguments.yt_dlp, "--ignore-config", *arguments.options]
    report = arguments.folder / REPORT
    arguments.folder.mkdir(parents=True, exist_ok=True)
    rows = read_report(report)
    outcomes: dict[str, list[int]] = {"there": [], "gone": [], "failed": []}
    failures_in_a_row = 0
    # Songs that have failed before go last, so that they cannot stop each run at the same place.
    for song in sorted(links, key=lambda song: song in rows):
        target = song_folder(arguments.folder, song) / AUDIO
        is_new = not target.exists()
        reason = download(program, links[song], target) if is_new else None
        outcome = (
            "there" if reason is None else "gone" if GONE.search(reason) and not REFUSED.search(reason) else "failed"
        )
        outcomes[outcome].append(song)
        rows.pop(song, None)
        if reason is not None:
            rows[song] = f"{outcome}\t{links[song]}\t{reason}"
        write_report(report, rows)
        if is_new:
            print(f"{song}: {outcome}: {reason}" if reason else f"{song}: downloaded", file=sys.stderr)
            failures_in_a_row = failures_in_a_row + 1 if outcome == "failed" else 0
        if failures_in_a_row == MOST_FAILURES_IN_A_ROW:
            print(f"Stopped after {failures_in_a_row} failures in a row; run it again later", file=sys.stderr)
            break

    print(f"{len(outcomes['there'])} of {len(links)} songs are in {arguments.folder}")
    for outcome in ("gone", "failed"):
        if songs := sorted(outcomes[outcome]):
            print(f"{len(songs)} {outcome}: {' '.join(map(str, songs))}")
    return 1 if outcomes["failed"] else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    except KeyboardInterrupt:
        sys.exit("Interrupted; run it again to go on")
