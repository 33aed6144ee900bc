"""A play button and a time slider that need no kernel."""

from ._style import INK, Plot, Trace


def playable(plot: Plot, frames: dict[str, list[Trace]], milliseconds: float = 150) -> Plot:
    """`frames` gives, by label, the places of the plot's first traces."""
    jump = {"mode": "immediate", "frame": {"duration": 0}, "transition": {"duration": 0}}
    plot.frames = [
        {"name": label, "data": [{k: t[k] for k in ("type", *"xyz") if k in t} for t in traces]}
        for label, traces in frames.items()
    ]
    steps = [{"method": "animate", "args": [[label], jump], "label": label} for label in frames]
    play = jump | {"frame": {"duration": milliseconds}, "fromcurrent": True}
    buttons = [
        {"label": "Play", "method": "animate", "args": [None, play]},
        {"label": "Pause", "method": "animate", "args": [[None], jump]},
    ]
    slider = {"steps": steps, "x": 0.2, "len": 0.78, "ticklen": 0, "minorticklen": 0}
    return plot.update_layout(
        height=540,
        margin_b=80,
        updatemenus=[
            {"type": "buttons", "direction": "left", "buttons": buttons, "x": 0.17, "y": -0.04}
        ],
        sliders=[slider | {"font": {"color": "white"}, "currentvalue": {"font": {"color": INK}}}],
    )
