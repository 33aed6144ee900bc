"""Reading .adm and .acf files, the command, and the picture."""

import io
import json
import math
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bladderlib as bl
from bladderlib import plots
from bladderlib.cli import main
from bladderlib.companions import mechanism
from bladderlib.companions.mechanism._control import read_control
from bladderlib.companions.mechanism._expression import FUNCTIONS, parse
from bladderlib.companions.mechanism._model import read_model

ARM, CONTROL = (file.read_text() for file in mechanism.example("arm"))
UNIT = mechanism.example("unit")[0].read_text()
JSON = """{"name": "a {quoted: \\" name", "vis": {"id": [1, {"mass": 2}]},
"bodies": [{"id": 1, "mass": 2,
  "jbar": 0.5, "q0": [1, 0, 0]}],
"constraints": [{},
  {"id": 1, "type": "RevoluteJoint", "body1": 0, "sP1": [0, 0],
   "body2": 1, "sP2": [-1, 0], "fun": "sin(2*t)"}],
"forces": [{}]}"""
JSON_CONTROL = '{"simulation": "Kinematics",\n"tend": 1, "stepSize": 0.1,\n"outputSteps": 20}'


@pytest.fixture
def files(tmp_path):
    def write(model=ARM, control=CONTROL, encoding="utf-8"):
        (tmp_path / "m.adm").write_bytes(model.encode(encoding))
        (tmp_path / "c.acf").write_bytes(control.encode(encoding))
        return str(tmp_path / "m.adm"), str(tmp_path / "c.acf")

    return write


@pytest.fixture(scope="module")
def arm():
    return mechanism.solve(*mechanism.example("arm"))


@pytest.mark.parametrize(
    ("text", "jet"),
    [
        ("-2^2", (-4, 0, 0)),
        ("2^3^2", (64, 0, 0)),
        ("2^-1*4", (2, 0, 0)),
        ("1-2-8/4/2", (-2, 0, 0)),
        ("-.9 + 1e-3*--t^2 + t^1 + t^0 + sqrt(0)", (0.1, 1, 0.002)),
        ("(t-2)^3", (-8, 12, -12)),
        ("(1+t)^(1+t)", (1, 1, 2)),
        ("+".join("t" * 1000), (0, 1000, 0)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_precedence_and_derivatives_at_zero(text, jet):
    assert parse(text)(0) == pytest.approx(jet)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_functions_derivatives(name):
    f = getattr(np, name)
    before, now, after = (f(t * t / 2) for t in (0.9999, 1, 1.0001))
    wanted = now, (after - before) / 2e-4, (after - 2 * now + before) / 1e-8
    assert parse(f"{name}(t*t/2)")(1) == pytest.approx(wanted, abs=1e-6)


TREES = st.recursive(
    st.sampled_from([("t", lambda t: t), ("pi", lambda t: math.pi), (".5", lambda t: 0.5)]),
    lambda inner: st.tuples(inner, inner).flatmap(
        lambda pair: st.sampled_from(branches(*pair[0], *pair[1]))
    ),
    max_leaves=6,
)


def branches(a, f, b, g):
    return [
        (f"({a})-({b})", lambda t: f(t) - g(t)),
        (f"({a})*-sin({b})", lambda t: -f(t) * np.sin(g(t))),
        (f"({a})/(2+cos({b}))", lambda t: f(t) / (2 + np.cos(g(t)))),
        (f"(2+tanh({a}))^sin({b})", lambda t: (2 + np.tanh(f(t))) ** np.sin(g(t))),
    ]


@given(TREES, st.floats(-1, 1))
def test_any_tree_is_differentiated_exactly(tree, t):
    text, f = tree
    before, now, after = (np.imag(f(t + h + 1e-30j)) / 1e-30 for h in (-1e-6, 0, 1e-6))
    wanted = f(t), now, (after - before) / 2e-6
    assert parse(text)(t) == pytest.approx(wanted, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize(
    "text",
    ["", "2t", "t**2", "sin t", "(t", "t)", "t.real", "abs(t)", "1/0", "1e999", "(-1)^.5", "t²"],
)
def test_bad_expressions(text):
    with pytest.raises(bl.InputError, match="bad expression"):
        parse(text)


def test_an_expression_is_never_run(files, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    with pytest.raises(bl.InputError, match="found 'open'"):
        mechanism.solve(*files(ARM.replace("sin(2*t)", code)))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "old", "new", "message"),
    [
        (ARM, "Mass", "Mas", "4: unknown key 'Mas' in Body 1: did you mean Mass"),
        (ARM, "AbsoluteY", "AbsolutY", "18: unknown key 'AbsolutY'.*mean AbsoluteY"),
        (ARM, "AbsoluteY", "RackPinion", "18: RackPinion is not supported"),
        (ARM, "Jbar: 0.5", "", "3: Jbar is missing from Body 1"),
        (ARM, "Jbar", "mass", "5: Mass is repeated"),
        (ARM, "AbsoluteY: 2", "AbsoluteX: 1", "18: repeated id"),
        (ARM, "3\nBody: 1", "3\nBody: 7", "27: undefined body 7"),
        (ARM, "3\nBody: 1", "3\nBody: 0", "27: body 0 is the ground"),
        (ARM, "0.5", "0,5", "5: Jbar must be a finite number, with a point"),
        (ARM, "0.5", "nan", "5: Jbar must be a finite"),
        (ARM, "Mass:", "Mass", "4: expected 'Key: value'"),
        (ARM, "% A", "Gravity: -9,81 %", "1: Gravity must be 2 numbers"),
        (ARM, "2*t)", "2*t", r"28: CmotionFunction: bad expression.*expected '\)'"),
        (ARM, "sin(2*t)", "(" * 33 + "t" + ")" * 33, "28: .*at most 32 parentheses"),
        (ARM, "sin(2*t)", "t" + "+t" * 1000, "28: .*at most 2000 characters"),
        (UNIT, "vPrimeIy: 1", "vPrimeIy: 0", r"\d+: the direction vPrimeIx, vPrimeIy is zero"),
        (JSON, '"body1": 0', '"body1": 1', "6: RevoluteJoint joins body 1 to itself"),
        (JSON, '"body2": 1', '"body2": 1.5', "6: body2 must be a whole number"),
        (JSON, "0.5", "NaN", "3: jbar must be a finite"),
        (JSON, "0.5", "true", "3: jbar must be a finite"),
        (JSON, "0.5", "1/2", "3: invalid JSON"),
        (JSON, "0.5", "[" * 5000, "3: JSON nests at most 32"),
        (JSON, '"jbar"', '"mass"', "3: mass is repeated"),
        (JSON, "[1, 0, 0]", "[1, 0]", "3: q0 must be 3 numbers"),
        (JSON, "RevoluteJoint", "Hinge", "5: type must be one of"),
        (JSON, "[{}]", '[{"type": "PointForceFile"}]', "7: PointForceFile is not supported"),
        (JSON, "[{}]", "[3]", "7: forces must be a list"),
        (CONTROL, "kinematics", "statics", "1: simulation must be one of"),
        (CONTROL, "tend: 1", "tend: 0", "2: tend must be positive"),
        (CONTROL, "0.01", "-1", "3: stepSize must be positive"),
        (CONTROL, "0.01", "1e-300", "3: tend / stepSize is over"),
        (CONTROL, "20", "0", "4: outputSteps must be positive"),
        (CONTROL, "20", "1e8", "4: the table would exceed"),
        (CONTROL, "position, 1", "position, 2", "5: undefined body 2"),
        (CONTROL, "position, 1", "position", "5: output must be a quantity and a body"),
        (JSON_CONTROL, "stepSize", "step", "2: unknown key 'step'"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_input_names_file_line_and_cause(files, source, old, new, message):
    which, name = ("control", "c.acf") if "tend" in source else ("model", "m.adm")
    with pytest.raises(bl.InputError, match=f"{name}, line {message}"):
        mechanism.solve(*files(**{which: source.replace(old, new, 1)}))


def test_only_dynamics_needs_mass(files, arm):
    massless = ARM.replace("Mass: 2", "Mass: 0").replace("Jbar: 0.5", "Jbar: 0")
    pd.testing.assert_frame_equal(mechanism.solve(*files(massless)), arm)
    with pytest.raises(bl.InputError, match="line 4: Mass must be positive"):
        mechanism.solve(*files(massless, CONTROL.replace("kinematics", "dynamics")))


def test_sizes_are_limited(files):
    bodies = [{"id": n, "mass": 1, "jbar": 1, "q0": [0, 0, 0]} for n in range(301)]
    crowded, long = json.dumps({"bodies": bodies}), ARM + "%" * 10**6
    for text, message in ((crowded, "at most 300 bodies"), (long, "limit"), ("% ", "no body")):
        with pytest.raises(bl.InputError, match=message):
            read_model(files(text)[0])


def test_contacts_are_ignored_aloud(files):
    with pytest.warns(bl.ModelWarning, match="line 7: contacts are ignored"):
        read_model(files(JSON.replace('"forces": [{}]', '"contacts": [{"r": 1}]'))[0])


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", " \t\r\r")])
def test_both_dialects_as_people_save_them(files, arm, encoding, end):
    typed = ARM.upper().replace("SIN(2*T)", "sin(2*t)").replace(":", " :\xa0").replace("-", "−")
    for pair in ((typed, CONTROL), (JSON, JSON_CONTROL)):
        table = mechanism.solve(*files(*(text.replace("\n", end) for text in pair), encoding))
        pd.testing.assert_frame_equal(table[list(arm)], arm)
    assert table.shape == (21, 10)


@given(st.randoms(use_true_random=False))
def test_blocks_and_fields_come_in_any_order(files, arm, random):
    blocks = [block.splitlines() for block in ARM.split("\n\n")[1:]]
    mixed = [[head, *random.sample(rest, len(rest))] for head, *rest in random.sample(blocks, 4)]
    text = "\n".join(line for block in mixed for line in block)
    table = mechanism.solve(*files(text, CONTROL.replace("0.01", "1").replace("20", "2")))
    np.testing.assert_allclose(table, arm[::10], atol=1e-12)


@pytest.mark.parametrize("source", [ARM, JSON, CONTROL, JSON_CONTROL], ids=range(4))
@given(at=st.integers(0, 999), new=st.text('{}[]":,%\n\\-.1et^(', max_size=3) | st.just("null"))
def test_a_damaged_file_is_read_or_refused_with_a_line(files, source, at, new):
    tokens = re.findall(r"\w+|\W", source)
    tokens[at % len(tokens)] = new
    model, control = files(**{"control" if "tend" in source else "model": "".join(tokens)})
    try:
        found = read_model(model)
        assert found.bodies and ("tend" not in source or read_control(control, found).steps > 0)
    except bl.InputError as error:
        assert re.search(r"\.a(dm|cf), line \d+: ", str(error))


def test_the_command_writes_csv_and_never_overwrites(files, arm, tmp_path, capsys):
    command, output = ["mechanism", *files()], tmp_path / "out.csv"
    assert main(command) == 0
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), arm)
    assert [main([*command, "-o", str(output)]) for _ in range(2)] == [0, 1]
    assert capsys.readouterr() == ("", f"{output}: already exists; choose another name\n")
    pd.testing.assert_frame_equal(pd.read_csv(output), arm)


def test_the_command_keeps_the_rows_of_a_failed_run(files, tmp_path, capsys):
    command = ["mechanism", *files(ARM.replace("sin(2*t)", "t + 0*sqrt(0.495-t)"))]
    assert main([*command, "-o", str(tmp_path / "out.csv")]) == main(command) == 1
    out, error = capsys.readouterr()
    assert len(pd.read_csv(tmp_path / "out.csv")) == len(pd.read_csv(io.StringIO(out))) == 10
    assert [line[:19] for line in error.splitlines()] == ["stopped at t = 0.5 "] * 2


def test_other_commands_do_not_load_the_force_bed():
    script = """
import sys
from bladderlib.cli import main
assert main(["measure", "no such file"]) == 1 and "bladderlib.forcebed" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_picture_follows_the_table(arm):
    model = mechanism.example("arm")[0]
    plot = plots.linkage(model, arm, frames=3)
    assert [frame.name for frame in plot.frames] == ["t = 0 s", "t = 0.5 s", "t = 1 s"]
    spoke = plot.frames[-1].data[1]
    np.testing.assert_allclose([spoke.x[:2], spoke.y[:2]], [[614.3, 0], [789.07, 0]], atol=0.01)
    with pytest.raises(bl.InputError, match=r"no column b1\.phi"):
        plots.linkage(model, arm.drop(columns="b1.phi"))
    still = plots.linkage(model, arm.tail(1), names=["arm"])
    assert not still.frames and still.data[1].name == "arm"
    with pytest.raises(bl.InputError, match="one name for each body: 1, not 2"):
        plots.linkage(model, arm, names=["arm", "hand"])
