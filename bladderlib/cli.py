"""The `bladderlib` command."""

import argparse
import io
import os
import re
import signal
import subprocess
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import __version__
from ._files import atomic, bundled
from .errors import CameraError, InputError, ModelWarning, SolverError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if others and options.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a legacy code page lacks some of our symbols
            stream.reconfigure(errors="replace")
    try:
        if options.command == "measure":
            from .io.batch import measure_files

            chosen = options.output, options.shape, options.format, options.level, options.repair
            measure_files(options.path, *chosen, vars(options))
            return 0
        if options.command == "mechanism":
            _mechanism(options.model, options.control, options.output)
            return 0
        if options.command == "smartmesh":
            from .companions import smartmesh

            return smartmesh.command(options.config, options.output)
        notebooks = _unpack(Path("notebooks"))
        if options.command == "lab":
            return _lab(notebooks[0], others)
        _figures(notebooks, png=not options.no_png)
    except (InputError, SolverError, CameraError) as error:
        print(error, file=sys.stderr)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    except BrokenPipeError:  # as into `head`; Python would complain again on closing the stream
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bladderlib",
        description="figures and lab work in the current folder. They add any notebook that is "
        "missing from ./notebooks, and never replace one.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    figures = commands.add_parser("figures", help="run the notebooks, and write figures/index.html")
    figures.add_argument("--no-png", action="store_true", help="write only the HTML pages")
    commands.add_parser(
        "lab", help="open the notebooks in JupyterLab, passing it any other options"
    )
    add = commands.add_parser(
        "measure", help="turn frames, or files of points, into checked grids; never overwrites"
    ).add_argument
    add("path", type=Path, help="a file, or a folder of them")
    add(
        "-o", "--output", type=Path, default=Path("measured"), help="a folder (measured), or a file"
    )
    add("--shape", type=_shape, default=(32, 32), help="rows and columns of dots (32x32)")
    add("--format", choices=("csv", "mat"), default="csv")
    add("--level", action="store_true", help="remove the rig's tilt, and put z up")
    add(
        "--repair",
        action=argparse.BooleanOptionalAction,
        help="the points come from the thesis's script (by default, if named like kpa_110_0204-3)",
    )
    add("--unit", help="of points: m, cm, mm, um or in")
    add("--layout", choices=("rows", "blocks"), help="of a table of points")
    add("--columns", type=_columns, help="of x, y and z, by name or by place from 0, as in 1,2,3")
    add("--decimal", choices=(".", ","), help="of a table: its decimal mark")
    add("--sheet", help="of a workbook")
    add("--intrinsics", type=Path, help="of depth images: Open3D's .json, or the Viewer's .csv")
    add("--depth-scale", type=float, help="of depth images: metres for each count")
    add = commands.add_parser(
        "mechanism", help="run a planar mechanism, and write its motion as CSV; never overwrites"
    ).add_argument
    add("model", type=Path, help="an .adm file")
    add("control", type=Path, help="an .acf file")
    add("-o", "--output", type=Path, help="a new file, in place of standard output")
    add = commands.add_parser(
        "smartmesh", help="plan a SmartMesh's link lengths; never overwrites"
    ).add_argument
    add("config", type=Path, help="a .toml file")
    add("-o", "--output", type=Path, default=Path("smartmesh"), help="a new folder (smartmesh)")
    return parser


def _figures(notebooks: list[Path], png: bool) -> None:
    from .plots import gallery

    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as for Ctrl-C
    try:
        gallery.build(notebooks, Path("figures"), png)
    except KeyboardInterrupt:
        print("Interrupted. The next run goes on from the finished notebooks.", file=sys.stderr)
        raise
    finally:
        signal.signal(signal.SIGTERM, usual)


def _mechanism(model: Path, control: Path, output: Path | None) -> None:
    from .companions.mechanism import solve

    def refuse_to_overwrite() -> None:
        if output and os.path.lexists(output):
            raise InputError(f"{output}: already exists; choose another name")

    def write(table: Any) -> None:
        if output is None:
            table.to_csv(sys.stdout, index=False, lineterminator="\n")
            sys.stdout.flush()
            return
        with atomic(output) as scratch:
            table.to_csv(scratch, index=False)
            refuse_to_overwrite()  # a long run leaves time for another to take the name

    refuse_to_overwrite()
    with warnings.catch_warnings(action="always", category=ModelWarning):
        warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
        try:
            table = solve(model, control)
        except SolverError as error:
            if len(error.run):
                write(error.run)
            raise
    write(table)


def _columns(text: str) -> list[int | str]:
    return [int(name) if name.isdecimal() else name for name in map(str.strip, text.split(","))]


def _shape(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"(\d{1,9})(?:\s*[xX×,]\s*(\d{1,9}))?", text.strip())):
        raise argparse.ArgumentTypeError(f"give rows and columns, as in 32x32, not {text!r}")
    return int(sides[1]), int(sides[2] or sides[1])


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
