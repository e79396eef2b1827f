import importlib
import re
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def cmake_cache(build_dir):
    return dict(re.findall(r"^(\w+):\w+=(.*)$", (build_dir / "CMakeCache.txt").read_text(), re.MULTILINE))


@pytest.fixture(scope="session")
def package_folder(build_dir, cmake_cache, tmp_path_factory):
    """The package as the build has it, before it is made into a wheel."""
    if cmake_cache["NEUME_PYTHON"] != "ON":
        pytest.skip("the build has no Python module; scripts/test makes one")
    folder = tmp_path_factory.mktemp("package")
    install = [cmake_cache["CMAKE_COMMAND"], "--install", build_dir, "--component", "python", "--prefix", folder]
    subprocess.run(install, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def api(package_folder):
    sys.path.insert(0, str(package_folder))
    return importlib.import_module("neume")
