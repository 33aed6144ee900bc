"""How the time and memory to read a table grow with its length, and the time to measure a frame."""

import tempfile
import tracemalloc
from pathlib import Path
from timeit import repeat

import numpy as np

import bladderlib as bl


def table(folder: Path, count: int, labelled: bool = False) -> tuple[float, float]:
    points = np.random.default_rng(0).uniform([-0.2, -0.2, 0.5], [0.2, 0.2, 0.6], (count, 3))
    form, header = "dot," * labelled + "%.6f,%.6f,%.6f", "name," * labelled + "x,y,z"
    np.savetxt(file := folder / "points.csv", points, form, header=header, comments="")
    seconds = min(repeat(lambda: bl.read_points(file), number=1, repeat=3))
    tracemalloc.start()
    bl.read_points(file)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    what = "labelled points" if labelled else "points"
    print(f"{count:>9,} {what}: {seconds:5.2f} s, {peak:4.0f} MB", flush=True)
    return seconds, peak


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (table(Path(folder), count) for count in (100_000, 1_000_000))
        labelled = table(Path(folder), 100_000, labelled=True)
    print(f"Labels make it {labelled[0] / small[0]:.1f} times as slow")
    time, memory = np.divide(large, small)
    print(f"Ten times the points take {time:.1f} times as long, and {memory:.1f} times the memory")

    frame = bl.imaging.Scene(bl.thesis.scan(132), turn=0.5, missing=0.02, speckles=50).render()
    seconds = np.median(repeat(lambda: bl.imaging.measure(frame), number=1, repeat=9))
    print(f"Measuring a 640 × 480 frame of 32 × 32 dots: {seconds:.2f} s (median of 9)")


if __name__ == "__main__":
    main()
