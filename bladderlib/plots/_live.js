// Draws the figure that `source` holds as JSON. _live.py puts plotly.js ahead of this file.
const Plotly = window.Plotly;

async function render({ model, el }) {
  const id = model.get("source").replace("IPY_MODEL_", "");
  const source = await model.widget_manager.get_model(id);
  const plot = el.appendChild(document.createElement("div"));
  const ratios = {};
  let frame;

  function draw() {
    const { data, layout } = JSON.parse(source.get("value"));
    // An orthographic scene zooms by its aspect ratio, which `uirevision` does not keep.
    for (const name of Object.keys(layout).filter((key) => key.startsWith("scene"))) {
      const ratio = JSON.stringify(layout[name].aspectratio);
      const shown = plot._fullLayout?.[name];
      if (shown && ratio === ratios[name]) layout[name].aspectratio = { ...shown.aspectratio };
      ratios[name] = ratio;
    }
    Plotly.react(plot, data, { width: el.clientWidth, ...layout }, model.get("config"));
  }

  // A browser that falls behind skips to the newest figure.
  function request() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => el.clientWidth && draw());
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
