"""Threads that drive a kernel or a browser, and that Ctrl-C can stop."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event


@contextmanager
def threads(count: int) -> Iterator[tuple[ThreadPoolExecutor, Event]]:
    """A pool, and an event that is set on leaving, so that its jobs know to tidy up and end."""
    pool, stop = ThreadPoolExecutor(count), Event()
    try:
        yield pool, stop
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


async def until(stop: Event) -> None:
    while not stop.is_set():
        await asyncio.sleep(0.1)
