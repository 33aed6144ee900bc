"""The `bladderlib` command."""

import argparse
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import __version__
from ._files import atomic, bundled
from .errors import InputError, SolverError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="bladderlib",
        description="Both commands work in the current folder. They add any notebook that is "
        "missing from ./notebooks, and never replace one.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    figures = commands.add_parser("figures", help="run the notebooks, and write figures/index.html")
    figures.add_argument("--no-png", action="store_true", help="write only the HTML pages")
    commands.add_parser(
        "lab", help="open the notebooks in JupyterLab, passing it any other options"
    )
    options, others = parser.parse_known_args(arguments)
    if others and options.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        notebooks = _unpack(Path("notebooks"))
        if options.command == "lab":
            return _lab(notebooks[0], others)
        from .plots import gallery

        gallery.build(notebooks, Path("figures"), png=not options.no_png)
    except (InputError, SolverError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _unpack(folder: Path) -> list[Path]:
    """The series' notebooks in `folder`, copying in those that it lacks."""
    copies = []
    for source in sorted(bundled("notebooks").glob("[0-9][0-9]_*.ipynb")):
        copies.append(copy := folder / source.name)
        if not copy.exists():
            with atomic(copy) as scratch:
                scratch.write_bytes(source.read_bytes())
        elif not (copy.is_file() and copy.read_bytes() == source.read_bytes()):
            print(f"Keeping your {copy}. Rename it to get this version's own.")
    return copies


def _lab(first: Path, options: list[str]) -> int:
    landing = f"--LabApp.default_url=/lab/tree/{first.as_posix()}"
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", landing, *options]) as lab:
        # Ctrl-C reaches JupyterLab as well, which asks before it stops.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: lab.terminate())
        return lab.wait()
