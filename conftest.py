"""What nbval does with each notebook, beyond running its cells.

It compares all that they print with the stored text. Then, in the notebook's own kernel, it runs
the code in the folded answers and the notebook's file in tests/notebook_checks, and moves every
control to each of its ends, since a callback that never fires is never tested.
"""

import os
import re
import tempfile
from pathlib import Path

import nbformat
import pytest

collect_ignore = ["tests/notebook_checks"]

CHECKS = Path(__file__).parent / "tests" / "notebook_checks"
ANSWER = re.compile(r"<details>.*?```python\n(.*?)```", re.DOTALL)
PICTURES = {"image/png", "application/vnd.plotly.v1+json"}
PROGRESS_BAR = re.compile(r"[^\n]*\r(?:[^\n]*\Z)?")
ROUNDING_ERROR = re.compile(r"-?\d(\.\d+)?e-(0[7-9]|[1-9]\d)\b|\b0(\.0+)?e\+00")
SWEEP = """
import ipywidgets
from bladderlib.plots._widget import Explorer

def ends(control):
    if isinstance(control, ipywidgets.FloatLogSlider):
        return [control.base**control.min, control.base**control.max]
    if isinstance(control, ipywidgets.Checkbox):
        return [False, True]
    if hasattr(control, "options"):
        return list(control._options_values)
    return [control.min, control.max]

explorers = {{value for value in globals().values() if isinstance(value, Explorer)}}
assert len(explorers) == {count}, "give each explorer a name, so that it can be swept"
for swept in explorers:
    for name, control in swept.controls.items():
        usual = control.value
        for value in [*ends(control), usual]:
            before, moved = swept.figure.to_json(), value != control.value
            control.value = value
            assert swept.error is None, (name, value, swept.error)
            assert moved == (swept.figure.to_json() != before), (name, value)
"""


def pytest_configure(config):
    """Leave any attached camera alone, and keep the RealSense SDK's logs out of the user's home."""
    home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    config.add_cleanup(home.cleanup)
    os.environ.update(HOME=home.name, BLADDERLIB_NO_CAMERA="1")
    # There is a worker on every core already, so BLAS's own threads would only fight over them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def printed(outputs):
    """A cell's text, less what differs between machines: pictures, progress and rounding error."""
    texts = [
        output.get("text") or output.get("data", {}).get("text/plain", "")
        for output in outputs
        if not PICTURES & set(output.get("data", {}))
    ]
    rows = "\n".join(PROGRESS_BAR.sub("", text) for text in texts).splitlines()
    text = "\n".join(" ".join(row.split()) for row in rows if row.strip())
    return [nbformat.v4.new_output("stream", text=ROUNDING_ERROR.sub("(tiny)", text))]


def compare_text(cell):
    compare = cell.compare_outputs
    cell.compare_outputs = lambda new, stored: compare(printed(new), printed(stored))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if collector.path.suffix == ".ipynb" and report.passed and report.result:
        for cell in report.result:
            compare_text(cell)
        cells = nbformat.read(collector.path, as_version=4).cells
        prose, code = (
            "\n".join(cell.source for cell in cells if cell.cell_type == kind)
            for kind in ("markdown", "code")
        )
        extra = {"answers": "\n".join(ANSWER.findall(prose))}
        if (checks := CHECKS / f"{collector.path.name[:2]}.py").exists():
            extra["checks"] = checks.read_text("utf-8")
        if count := len(re.findall(r"plots\.explore\w*\(", code)):
            extra["sliders"] = SWEEP.format(count=count)
        last = report.result[-1]
        for number, (name, source) in enumerate(extra.items(), last.cell_num + 1):
            cell = nbformat.v4.new_code_cell(source)
            options = {"check": False, "check_exception": False, "skip": False}
            report.result.append(
                type(last).from_parent(
                    collector, name=name, cell_num=number, cell=cell, options=options
                )
            )
    return report
