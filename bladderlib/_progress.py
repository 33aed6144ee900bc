"""Progress bars that stay out of sight unless the work is long."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(text: str, total: float | None = None, shown: bool = True) -> Any:
    # A notebook paints standard error red, and a script's standard output may be its result.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    return tqdm(
        total=total,
        bar_format=text,
        file=stream,
        delay=5,
        mininterval=1,
        leave=False,
        disable=not shown,
    )
