"""Writes small valid files for the fuzzer to start from. It takes the program, and a folder to put them in."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile

ROOT = Path(__file__).resolve().parents[2]
SONG = "onset,offset,pitch,lyric\n0.5,1,60,la-\n1,1.7,62.5,歌\n1.7,2,64,~\n2.5,4.5,55,end\n"
TEXTS = {
    "csv/song": SONG,
    "csv/saved": '\ufeffA title\r\n\r\nNote;"Start (s)";Dur;Song\r\nBb3;0,5;1,25;a\r\nC4+20;2;1;\'=b\r\n',
    "csv/voicebank": "name,ph_seq,ph_dur,ph_num,note_seq,note_dur,note_slur\n"
    "a,SP l a,0.2 0.1 0.5,2 1,rest C4,0.3 0.5,0 0\n",
    "csv/tonas": "440.0\n0.1, 0.5, 60.2, 0.01\n0.7, 0.5, 62, 0.02\n",
    "csv/frames": "0\n1\n5\n4\n",
    "json/dali": '{"info": {"id": "a"}, "annotations": {"type": "horizontal", "annot": '
    '{"notes": [{"time": [1, 2], "freq": [220, 220], "text": "la"}]}}}',
    "txt/duet": "#TITLE:a\n#BPM:300,5\n#GAP:10\n#RELATIVE:yes\n"
    "P1\n: 0 4 2 la\n* 4 2 -3 ~\n- 8 9\nP2\nF 1 2 0 x\nR 4 1 0 y\nE\n",
}
CONVERSIONS = {
    "csv/labels": "--format audacity",
    "json/song": "--format json",
    "mid/plain": "--format mid",
    "mid/full": "--format mid --tempo 90 --key Eb --time-signature 6/8 --bends",
    "musicxml/song": "--format musicxml --tempo 90 --quantize 1/8,1/8t",
    "txt/song": "--format ultrastar",
}


def with_small_arrays(checkpoint):
    header = {
        "__metadata__": json.loads(checkpoint[8 : 8 + int.from_bytes(checkpoint[:8], "little")])["__metadata__"],
        "pitch.0.conv.weight": {"dtype": "F16", "shape": [2, 2], "data_offsets": [0, 8]},
        "output.bias": {"dtype": "F32", "shape": [2], "data_offsets": [8, 16]},
    }
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + bytes(16)


def main(neume, folder):
    for parser in ("csv", "json", "mid", "musicxml", "txt", "safetensors", "yaml", "wav"):
        (folder / parser).mkdir(parents=True, exist_ok=True)
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    for name, options in CONVERSIONS.items():
        command = [neume, "convert", folder / "csv/song", "-o", "-", *options.split()]
        (folder / name).write_bytes(subprocess.check_output(command))
    for config in (ROOT / "configs").rglob("*.yaml"):
        shutil.copy(config, folder / "yaml")
    for checkpoint in (ROOT / "weights").iterdir():
        (folder / "safetensors" / checkpoint.name).write_bytes(with_small_arrays(checkpoint.read_bytes()))
    np.save(folder / "safetensors/matrix", np.zeros((2, 3), np.float32))
    for kind in ("wav", "rf64", "w64", "aiff", "caf", "au", "flac", "ogg", "mp3"):
        soundfile.write(folder / f"wav/a.{kind}", np.sin(np.arange(200)) / 2, 16000)
    (folder / "wav/a.m4a").write_bytes(b"\0\0\0\x0cftypM4A \0\0\0\x01mdat" + bytes(7) + b"\x14data")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
