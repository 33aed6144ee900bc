// Draws the figure that `source` holds as JSON. _live.py puts plotly.js ahead of this file.
const Plotly = window.Plotly;

async function render({ model, el }) {
  const id = model.get("source").replace("IPY_MODEL_", "");
  const source = await model.widget_manager.get_model(id);
  const plot = el.appendChild(document.createElement("div"));
  const ratios = {};
  el.style.overflowX = "auto";
  let frame, drawn;

  async function draw() {
    const { data, layout, frames = [] } = JSON.parse(source.get("value"));
    // An orthographic scene zooms by its aspect ratio, which `uirevision` does not keep.
    for (const name of Object.keys(layout).filter((key) => key.startsWith("scene"))) {
      const ratio = layout[name].aspectratio;
      const shown = plot._fullLayout?.[name];
      const zoom = shown && ratios[name] ? shown.aspectratio.x / ratios[name].x : 1;
      if (ratio) layout[name].aspectratio = { x: zoom * ratio.x, y: zoom * ratio.y, z: zoom * ratio.z };
      ratios[name] = ratio;
    }
    // Stop any film. Plotly rejects the promise of one that is interrupted.
    if (plot._transitionData) Plotly.animate(plot, [null], { mode: "immediate" }).catch(() => {});
    await Plotly.react(plot, { data, layout, frames, config: model.get("config") });
    if (layout.meta?.autoplay) {
      const [names, options] = layout.updatemenus[0].buttons[0].args;
      Plotly.animate(plot, names, { ...options, fromcurrent: false }).catch(() => {});
    }
  }

  // A browser that falls behind skips to the newest figure.
  function request() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => {
      if (!el.clientWidth || drawn === source.get("value")) return;
      drawn = source.get("value");
      draw();
    });
  }

  const size = new ResizeObserver(request);
  size.observe(el);
  source.on("change:value", request);
  return () => {
    source.off("change:value", request);
    size.disconnect();
    cancelAnimationFrame(frame);
    Plotly.purge(plot);
  };
}

export default { render };
