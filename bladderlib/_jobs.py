"""Many independent cases, through any executor, with each result kept as it comes."""

import hashlib
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import MISSING, fields, is_dataclass
from multiprocessing import Pipe
from pathlib import Path
from threading import Thread
from typing import Any

import cloudpickle
import numpy as np

from ._archive import Archive, part
from ._files import PathLike, as_path
from ._progress import progress_bar
from ._values import Floats
from .errors import InputError, Interrupted

Arrays = dict[str, Floats]
CASE = Archive("case", version=1, max_bytes=4 * 10**9)
MAX_CASES = 10**5


def run_cases(
    doing: str,
    job: Callable[[Any], Arrays],
    cases: Sequence[Any],
    identity: Any,
    executor: Any,
    folder: PathLike | None,
    so_far: Callable[[list[Arrays | Exception]], Any] = lambda _: None,
) -> list[Arrays | Exception]:
    """`job(case)` for each case, or what it raised.

    With a `folder`, each result is saved under a hash of its case and of `identity`, which must
    hold all else that it depends on. A result that is already there is not computed again.
    Ctrl-C raises Interrupted, whose `run` is what `so_far` makes of the outcomes.
    """
    if len(cases) > MAX_CASES:
        raise InputError(f"{len(cases):,} cases are over the limit of {MAX_CASES:,}")
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"executor must be an Executor, not {type(executor).__name__}")
    results: dict[int, Arrays | Exception] = {}
    files: list[Path] = []
    if folder is not None:
        if (folder := as_path(folder)).exists() and not folder.is_dir():
            raise InputError(f"{folder}: is not a folder")
        common = _fingerprint(identity)
        files = [folder / f"case_{_fingerprint([common, case])}.npz" for case in cases]
    for at, file in enumerate(files):
        with suppress(InputError):  # absent or damaged, and so to be computed
            results[at] = CASE.read(file, lambda values: part("result", values))
    if left := [at for at in range(len(cases)) if at not in results]:
        payload = cloudpickle.dumps(job)  # plain pickle cannot send a closure
        try:
            with (
                ExitStack() as pending,  # left last: loky cannot shut down with cancelled futures
                _pool(executor, len(left)) as pool,
                progress_bar(doing + ": {n} of {total} cases |{bar}|", len(left)) as bar,
            ):
                futures = {}
                for at in left:
                    futures[future := pool.submit(_call, payload, cases[at])] = at
                    pending.callback(future.cancel)
                for future in as_completed(futures):
                    at = futures[future]
                    try:
                        results[at] = arrays = future.result()
                    except Exception as error:  # a lost worker, too
                        results[at] = error
                    else:
                        for file in files[at : at + 1]:
                            CASE.write(file, {f"result.{n}": a for n, a in arrays.items()})
                    bar.update()
        except KeyboardInterrupt:
            message = f"interrupted after {len(results)} of {len(cases)} cases"
            outcomes = [results.get(at, Interrupted("interrupted")) for at in range(len(cases))]
            raise Interrupted(message, so_far(outcomes)) from None
    return [results[at] for at in range(len(cases))]


def _call(payload: bytes, case: Any) -> Arrays:
    with progress_bar("", shown=False):  # which silences the bars within
        return {name: np.asarray(a) for name, a in cloudpickle.loads(payload)(case).items()}


@contextmanager
def _pool(executor: Any, cases: int) -> Iterator[Any]:
    if executor is not None:
        yield executor.get_executor() if hasattr(executor, "get_executor") else executor
        return
    # Unlike the standard library's processes, loky's need no `if __name__ == "__main__"`.
    import loky

    lifeline, ours = Pipe(duplex=False)
    workers = min(cases, loky.cpu_count())
    with lifeline, ours:
        pool = loky.ProcessPoolExecutor(workers, initializer=_end_with_parent, initargs=[lifeline])
        try:
            yield pool
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise
        pool.shutdown()


def _end_with_parent(lifeline: Any) -> None:
    """However the parent ends, even if it is killed, the system closes its end of this pipe."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    Thread(target=watch, daemon=True).start()


def _is_set(value: Any, default: Any) -> bool:
    return bool(np.any(value)) if default is MISSING else value is not default


def _fingerprint(value: Any) -> str:
    if is_dataclass(value):
        # An optional field counts only if it is in use, so older saved cases are still found.
        parts = [(getattr(value, f.name), f) for f in fields(value)]
        used = (p for p, f in parts if "optional" not in f.metadata or _is_set(p, f.default))
        value = [type(value).__name__, *used]
    elif isinstance(value, dict):
        value = sorted(value.items())
    if isinstance(value, list | tuple):
        content = " ".join(map(_fingerprint, value)).encode()
    elif isinstance(value, np.ndarray):
        content = f"{value.dtype.str}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, str | int | float | None):
        content = repr(float(value) if isinstance(value, float) else value).encode()
    else:
        raise InputError(f"folder: a {type(value).__name__} cannot be saved. Use a Schedule")
    return hashlib.sha256(content).hexdigest()[:24]
