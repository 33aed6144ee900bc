"""Web pages of figures, which work offline and on a phone."""

from copy import deepcopy
from html import escape
from typing import Any

from plotly.io.json import to_json_plotly

from ._arrangement import WIDTH, lay_out
from ._captions import CAPTIONS
from ._style import CONFIG, number_of

NARROW = 440  # px: a phone's layout, with one panel in each row
STYLE = """
body { font: 17px/1.5 Helvetica, Arial, sans-serif; color: #26323c; background: white }
body { max-width: 900px; margin: 1.2em auto; padding: 0 12px; overflow-wrap: break-word }
h1 { font-size: 1.4em; line-height: 1.25 }
a { color: #0072b2 }
nav { display: flex; gap: .3em 1.5em; flex-wrap: wrap }
figure { margin: 0 }
#frame { overflow: hidden; margin-bottom: .8em }
#figure { transform-origin: 0 0 }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(270px, 1fr)); gap: 1em }
.cards a { border: 1px solid #d5dce1; border-radius: 6px; padding: .7em; color: inherit }
.cards a { text-decoration: none; font-size: 15px }
.cards a:hover { border-color: #0072b2 }
.cards img { display: block; width: 100%; margin-top: .5em }
.cards p { margin: .5em 0 0 }
"""
# A layout is in pixels, so the drawing is scaled as a whole to the page's width.
SCRIPT = """
const frame = document.getElementById("frame"), plot = document.getElementById("figure");
let shown;
function fit() {
  const layout = frame.clientWidth < 560 ? narrow : wide, scale = frame.clientWidth / layout.width;
  plot.style.cssText = `transform: scale(${scale}); width: ${layout.width}px`;
  frame.style.height = `${scale * layout.height}px`;
  if (layout !== shown) Plotly.newPlot(plot, { data, layout, config, frames });
  shown = layout;
}
addEventListener("resize", fit);
fit();
"""


def page(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>'
        f"<style>{STYLE}</style></head>\n<body>{body}</body></html>\n"
    )


def figure_page(figure: dict[str, Any], before: str, after: str = "", caption: bool = True) -> str:
    """A figure, with its title and caption as text. `before` must load plotly.js."""
    wide = {"width": WIDTH, "height": 450} | figure["layout"]
    values = {
        "data": figure["data"],
        "frames": figure.get("frames", []),
        "config": CONFIG | {"responsive": False},
        "wide": wide,
        "narrow": _narrow(figure["data"], wide),
    }
    # Plotly's JSON escapes "<", so that no text in a figure can end the script.
    script = "".join(f"const {name} = {to_json_plotly(v)};\n" for name, v in values.items())
    title, heading, words = "Figure", "", ""
    if caption and (number := number_of(wide)):
        title = f"Fig. {number}. {CAPTIONS[number][0]}"
        heading = f"<h1>{escape(title)}</h1>"
        words = f"<figcaption>{escape(CAPTIONS[number][1])}</figcaption>"
    plot = f'<figure><div id="frame"><div id="figure"></div></div>{words}</figure>'
    return page(title, f"{before}{heading}{plot}{after}<script>{{{script}{SCRIPT}}}</script>")


def _narrow(traces: list[dict[str, Any]], layout: dict[str, Any]) -> dict[str, Any]:
    meta = layout.get("meta")
    if not isinstance(meta, dict) or "rows" not in meta or "sliders" in layout:
        return layout
    stacked = deepcopy(layout) | {"meta": meta | {"rows": [1] * len(meta["panels"])}}
    return lay_out(traces, stacked, NARROW)
