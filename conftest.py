"""Adds two checks to each notebook that nbval runs, in the notebook's own kernel.

One runs the code in the folded answers. The other moves every control to each of its ends, since
a callback that never fires is never tested.
"""

import os
import re
import tempfile

import nbformat
import pytest

ANSWER = re.compile(r"<details>.*?```python\n(.*?)```", re.DOTALL)
SWEEP = """
import ipywidgets
from bladderlib.plots._widget import Explorer

def ends(control):
    if isinstance(control, ipywidgets.FloatLogSlider):
        return [control.base**control.min, control.base**control.max]
    if isinstance(control, ipywidgets.Checkbox):
        return [False, True]
    return list(getattr(control, "options", None) or [control.min, control.max])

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


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if collector.path.suffix == ".ipynb" and report.passed and report.result:
        cells = nbformat.read(collector.path, as_version=4).cells
        prose, code = (
            "\n".join(cell.source for cell in cells if cell.cell_type == kind)
            for kind in ("markdown", "code")
        )
        extra = {"answers": "\n".join(ANSWER.findall(prose))}
        if count := code.count("plots.explore_"):
            extra = {"sliders": SWEEP.format(count=count)} | extra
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
