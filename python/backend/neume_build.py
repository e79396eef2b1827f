"""Builds a wheel with no set-up: scikit-build-core in the conda environment env/core.yml, and then auditwheel or
delocate to copy that environment's shared libraries in.

`pip wheel -C prefix=FOLDER` takes the compiler and the libraries from an environment that exists.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scikit_build_core import build

Settings = dict[str, list[str] | str]

build_sdist = build.build_sdist


def _create_environment() -> str:
    # pip isolates a build through PYTHONPATH, and conda is a Python program.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.check_output(["bash", "scripts/env", "core"], env=variables, text=True).rstrip("\n")


def _add_libraries(wheel: Path, libraries: Path, folder: Path) -> None:
    """auditwheel renames them, so they cannot be mistaken for another package's copies."""
    if sys.platform == "darwin":
        command, search = ["delocate.cmd.delocate_wheel"], "DYLD_FALLBACK_LIBRARY_PATH"
    else:
        # The start-up code of conda's C library asks for SSE4.2, which processors have had since 2009.
        command, search = ["auditwheel", "repair", "--disable-isa-ext-check"], "AUDITWHEEL_LD_LIBRARY_PATH"
    subprocess.run(
        [sys.executable, "-m", *command, "-w", folder, wheel], env=os.environ | {search: str(libraries)}, check=True
    )


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings | None = None) -> str:
    return build.prepare_metadata_for_build_wheel(metadata_directory, {"wheel.cmake": "false", "wheel.platlib": "true"})


def build_wheel(
    wheel_directory: str, config_settings: Settings | None = None, metadata_directory: str | None = None
) -> str:
    settings = dict(config_settings or {})
    prefix = Path(str(settings.pop("prefix", None) or _create_environment())).absolute()
    tools = prefix / "bin"
    os.environ.update(
        PATH=f"{tools}{os.pathsep}{os.environ['PATH']}",
        CC=str(tools / "cc"),
        CXX=str(tools / "c++"),
        CMAKE_EXECUTABLE=str(tools / "cmake"),
        CMAKE_PREFIX_PATH=str(prefix),
    )
    # Ninja would start two more compilers than there are processors, and each can take a gigabyte.
    os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count() or 1))
    with tempfile.TemporaryDirectory() as temporary:
        bare, whole = Path(temporary, "bare"), Path(temporary, "whole")
        bare.mkdir()
        _add_libraries(bare / build.build_wheel(str(bare), settings), prefix / "lib", whole)
        (wheel,) = whole.iterdir()
        shutil.move(wheel, Path(wheel_directory, wheel.name))
    return wheel.name
