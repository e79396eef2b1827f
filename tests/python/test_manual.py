import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def test_the_readmes_examples_run(build_dir, package_folder, tmp_path):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL))
    places = {"PATH": f"{build_dir / 'bin'}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(package_folder)}
    subprocess.run(["sh", "-ec", blocks["sh"]], cwd=tmp_path, env=os.environ | places, check=True)
    printed = subprocess.check_output([sys.executable, "-c", blocks["python"]], cwd=tmp_path, env=os.environ | places)
    assert len(printed.splitlines()) > 10
    assert (tmp_path / "from-python.mid").read_bytes()[:4] == (tmp_path / "tune.mid").read_bytes()[:4] == b"MThd"
    assert all((tmp_path / name).stat().st_size > 0 for name in ("tune.musicxml", "tune.html", "audit/corrected.tsv"))


def test_every_command_shows_examples(neume):
    def commands(*parent):
        text = neume(*parent, "--help").stdout
        names = re.findall(r"^  (\w+) ", text.partition("SUBCOMMANDS:")[2].partition("\n\n")[0], re.MULTILINE)
        return [leaf for name in names for leaf in commands(*parent, name)] or [(" ".join(parent), text)]

    found = dict(commands())
    assert {"transcribe", "labels audit"} < set(found)
    assert [name for name, text in found.items() if f"neume {name}" not in text.partition("Example")[2]] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or not anchor:
            return target.exists()
        headings = re.findall(r"^#+ (.*)$", target.read_text(), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    assert [link for link in links if not leads_somewhere(link)] == []
