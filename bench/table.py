"""Results, and the Markdown tables that show them."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Speed:
    """The time that Neume and one peer took for the same work."""

    work: str
    audio_s: float
    neume_s: float
    peer: str = ""
    peer_s: float | None = None


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    return f"{seconds / 60:.3g} min" if seconds >= 60 else f"{seconds:.3g} s"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def speed_table(speeds: Sequence[Speed]) -> str:
    def cells(speed: Speed) -> list[str]:
        ours = [speed.work, duration(speed.audio_s), figure(speed.audio_s / speed.neume_s)]
        if speed.peer_s is None:
            return [*ours, "", "", ""]
        return [*ours, speed.peer, figure(speed.audio_s / speed.peer_s), figure(speed.peer_s / speed.neume_s)]

    header = ["Work", "Audio", "Neume, x real time", "Peer", "Peer, x real time", "Ratio"]
    return markdown(header, [cells(speed) for speed in speeds])
