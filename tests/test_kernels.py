"""The cache of compiled code, in a copy of the package that may be edited and locked."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bladderlib as bl

LAW = """
from numba.extending import register_jitable
from ._kernels import kernel

STIFFNESS = 3.0
AREA = 5.0

@register_jitable
def strain(depth):
    return depth + 1.0

@kernel
def push(depth):
    return STIFFNESS * strain(depth)

def describe():
    return "a contact law"
"""
SOLVER = """
from ._kernels import kernel
from ._law import AREA, push

@kernel
def force(depth):
    return AREA * _pressure(depth)

@kernel
def _pressure(depth):
    return push(depth)
"""


@pytest.fixture
def package(tmp_path):
    skipped = shutil.ignore_patterns("__pycache__", "_bundled")
    return shutil.copytree(Path(bl.__file__).parent, tmp_path / "bladderlib", ignore=skipped)


def run(package, code, **variables):
    kept = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    kept["PYTHONDONTWRITEBYTECODE"] = "1"  # Python itself misses two edits within a second
    command = [sys.executable, "-c", code]
    done = subprocess.run(
        command, cwd=package.parent, env=kept | variables, capture_output=True, text=True
    )
    assert not done.stderr
    return done.stdout.split()


def test_a_kernel_is_compiled_again_only_if_something_that_it_uses_has_changed(package):
    def force_and_source(old="", new=""):
        (package / "_law.py").write_text(LAW.replace(old, new))
        return run(
            package,
            "from bladderlib._solver import force\n"
            "print(force(1.0), 'cache' if force.stats.cache_hits else 'compiler')",
        )

    (package / "_solver.py").write_text(SOLVER)
    assert force_and_source() == ["30.0", "compiler"]
    assert force_and_source("a contact law", "Hertz's law") == ["30.0", "cache"]
    assert force_and_source("depth + 1.0", "depth + 3.0") == ["60.0", "compiler"]
    assert force_and_source("STIFFNESS = 3.0", "STIFFNESS = 4.0") == ["40.0", "compiler"]
    assert force_and_source("AREA = 5.0", "AREA = 1.0") == ["6.0", "compiler"]


def test_with_nowhere_to_keep_a_cache_it_still_reads_and_computes(package, tmp_path):
    # Permissions do not bind root, but nobody can make a folder where a file is in the way.
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    (tmp_path / "points.csv").write_text("x,y,z\n0,0,0.5\n0.1,0,0.5\n0,0.1,0.5\n")
    found = run(
        package,
        "import bladderlib as bl, bladderlib.companions.smartmesh, bladderlib.forcebed.body\n"
        "print(len(bl.read_points('points.csv')), bl.box_mesh(3, 3, (1, 2, 3)).volume)",
        HOME=str(home),
    )
    assert found == ["3", "6.0"]
