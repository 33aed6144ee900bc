"""A play button and a time slider that need no kernel."""

from collections.abc import Sequence

from ._arrangement import SMALL_FONT
from ._style import INK, Plot, Trace

ROOM = 62  # px, under the figure
MOVING = ("type", "x", "y", "z", "intensity", "text")


def playable(
    plot: Plot,
    frames: dict[str, list[Trace]],
    milliseconds: float = 150,
    moving: Sequence[int] | None = None,
    start: int | None = None,
) -> Plot:
    """`frames` gives, by label, the places of the traces numbered `moving`, or of the first.

    The plot must show the frame where the slider starts: the one numbered `start`, or the last.
    """
    jump = {"mode": "immediate", "frame": {"duration": 0}, "transition": {"duration": 0}}
    plot.frames = [
        {"name": label, "data": [{k: t[k] for k in MOVING if k in t} for t in traces]}
        | ({} if moving is None else {"traces": list(moving)})
        for label, traces in frames.items()
    ]
    steps = [{"method": "animate", "args": [[label], jump], "label": label} for label in frames]
    play = jump | {"frame": {"duration": milliseconds}, "fromcurrent": True}
    buttons = [
        {"label": "Play", "method": "animate", "args": [list(frames), play]},
        {"label": "Pause", "method": "animate", "args": [[None], jump]},
    ]
    height, margin = plot.layout.height, plot.layout.margin
    under = {
        "x": 0,
        "y": -margin.b / (height - margin.t - margin.b),
        "xanchor": "left",
        "yanchor": "top",
    }
    menu = {"type": "buttons", "direction": "left", "buttons": buttons, "showactive": False}
    slider = {"steps": steps, "ticklen": 0, "minorticklen": 0, "pad": {"l": 150, "r": 20, "t": 0}}
    slider["active"] = len(steps) - 1 if start is None else start
    # The steps' own labels would overlap, so only the current one is legible.
    slider["font"] = {"color": "rgba(0,0,0,0)", "size": 1}
    slider["currentvalue"] = {"font": {"color": INK, "size": SMALL_FONT}, "offset": 4}
    return plot.update_layout(
        height=height + ROOM,
        margin_b=margin.b + ROOM,
        updatemenus=[menu | under | {"pad": {"t": 12}, "font": {"size": SMALL_FONT}}],
        sliders=[slider | under],
    )
