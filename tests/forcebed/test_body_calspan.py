"""Conversion of the Calspan simulator's output to joint angles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bladderlib import InputError
from bladderlib.forcebed import body
from bladderlib.forcebed.body._turns import matrix

PATIENT = body.default()
DECK = "NO DEBUG\n0,0,0,0,0,2,0,0,0,0\nLT\nLUL\n1\nLH        LT        LUL\n"
RECORD = "0.0  10 20 30 0  40 -15 5 0\n"
HIP = (-44.392774, 12.528162, -31.533010)


def deck_of(segments, *joints):
    names = segments.split()
    return "\n".join(
        ["NO DEBUG", f"0 0 0 0 0 {len(names)} 0 0 0 0", *names, str(len(joints)), *joints]
    )


@pytest.fixture
def convert(tmp_path):
    def run(deck=DECK, records=RECORD, **options):
        (tmp_path / "deck").write_text(deck, "utf-8")
        (tmp_path / "records").write_text(records, "utf-8")
        return body.read_calspan(tmp_path / "deck", tmp_path / "records", PATIENT, **options)

    return run


def hip_records(angles):
    """The torso stays still, so the hip's angles are the thigh's."""
    return "\n".join(f"{t} 0 0 0 0 {-y} {-p} {r} 0" for t, (y, p, r) in enumerate(angles))


def test_a_hip(convert):
    (frame,) = convert()
    expected = dict.fromkeys(PATIENT.joints, (0, 0, 0)) | {"LH": HIP, "ROOT": (-10, -20, 30)}
    assert (frame.title, list(frame.angles)) == ("t=0.0", list(expected))
    assert_allclose([*frame.angles.values()], [*expected.values()], rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("foot", "literal", "expected"),
    [
        ("0 90 0", False, (0, 0, 0)),
        ("10 70 0", False, (-10, 20, 0)),
        ("0 70 20", False, (21.172832, 18.747237, 7.095970)),
        ("0 70 20", True, (0, 20, 20)),
    ],
)
@pytest.mark.parametrize("side", "LR")
def test_an_ankle(convert, side, foot, literal, expected):
    deck = deck_of(f"{side}LL {side}F", f"{side}A {side}LL {side}F")
    (frame,) = convert(deck, f"0 0 0 0 0 {foot} 0", literal_ankle=literal)
    assert_allclose(frame.angles[f"{side}A"], expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("angles", "last"),
    [
        ([(50, 90, 20)], (30, 90, 0)),
        ([(50, -90, 20)], (70, -90, 0)),
        ([(50, 80, 20), (50, 90, 20)], (50, 90, 20)),
        ([(50, -80, 20), (50, -90, 20)], (50, -90, 20)),
        ([(0, 80, 0), (0, 100, 0)], (0, 100, 0)),
        ([(0, 100, 0)], (180, 80, 180)),
    ],
)
def test_the_choice_between_equal_turns(convert, angles, last):
    assert_allclose(convert(records=hip_records(angles))[-1].angles["LH"], last, rtol=0, atol=1e-6)


@given(
    st.lists(
        st.tuples(*[st.floats(-360, 360) | st.sampled_from([90, -90])] * 3), min_size=1, max_size=4
    )
)
def test_the_angles_give_back_the_turn(convert, angles):
    found = np.array([frame.angles["LH"] for frame in convert(records=hip_records(angles))])
    assert_allclose(matrix(found), matrix(angles), atol=1e-7)
    assert ((found > -180) & (found <= 180)).all()


def test_other_data_sets_widths_defaults_and_the_log(convert, capsys):
    deck = DECK.replace("0,0,0,0,0,2,0,0,0,0", "1 0 0 0 2 2 1 1 1 1").replace("NO ", "")
    record = "0.5 " + "7 " * (4 + 2 * 5) + "10 20 30 40 -15 5" + " 7" * (6 + 7 + 4 + 10)
    usual = {"LK": (0, 90, 0), "LH": (1, 1, 1)}
    (frame,) = convert(deck, record, widths={"AV": 5, "AD": 3}, defaults=usual)
    assert_allclose([frame.angles["LH"], frame.angles["LK"]], [HIP, usual["LK"]], atol=1e-6)
    assert "t=0.5 LH -44.392774 12.528162 -31.533010" in capsys.readouterr().err


def test_a_shoulder_may_skip_its_mass(convert):
    (frame,) = convert(deck_of("UT LUA", "LS UT LUA"))
    assert_allclose([frame.angles["LS"], frame.angles["ROOT"]], [HIP, (0, 0, 0)], atol=1e-6)


@pytest.mark.parametrize(
    "records",
    [
        "Run 7\ntime,yaw,pitch\n0.0,10,20,30,0,40,-15,5,0\n,,,\n",
        "0,0;10,0;20;30;0;40;-15;5;0",
        "# sled\n0.0D0\t1.0D+01\t20\t30\t0\t40\t−15\t+5\t0\n# end",
    ],
)
def test_records_as_people_save_them(convert, records):
    assert convert(records=records) == convert()


@pytest.mark.parametrize(
    ("deck", "message"),
    [
        (DECK.replace("NO", "MAYBE"), "1: the first line must be one of"),
        (DECK.replace("2,0,", "2,"), "2: expected ten counts, not 9"),
        (DECK.replace("2,0,", "2,-1,"), "2: each count must be a whole number"),
        (DECK.replace(",2,", ",1,"), "4: the number of joints, after the 1 segments"),
        (DECK.replace(",2,", ",3,"), "5: unknown segment '1'.*the AD count is 3"),
        (DECK + "LK LUL LLL", "7: the deck goes on"),
        (DECK.replace("\n1\n", "\n2\n"), "6: the deck ends before joint 2"),
        (deck_of("LT LT"), "4: segment LT is repeated"),
        (deck_of("LT LUL", "HIP LT LUL"), "6: unknown joint 'HIP'"),
        (deck_of("LT LUL", "LH LT RUL"), "6: unknown segment 'RUL'"),
        (deck_of("LT LUL", "LH LT LUL", "LH LT LUL"), "7: joint LH is repeated"),
        (deck_of("LT LUL", "LH LT LUL", "P LUL LT"), "7: a cycle"),
        (deck_of("LT LUL", "LH LUL LUL"), "6: a cycle"),
        (deck_of("RUL RLL RUA", "RK RUL RLL", "RE RUA RLL"), "8: segment RLL has two parents"),
        (deck_of("RLL RUA", "RE RUA RLL"), "6: in this body RE joins RUA to RLA"),
    ],
)
def test_bad_decks(convert, deck, message):
    with pytest.raises(InputError, match=f"deck, line {message}"):
        convert(deck)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        (RECORD + "1 2 3", "2: a record of this deck has 9 numbers"),
        (RECORD + "\n" + RECORD, "3: times must increase"),
        (RECORD.replace("40", "NaN"), "1: 'NaN' is not a finite number"),
        (RECORD.replace("40", "1e999"), "1: '1e999' is not a finite number"),
        (RECORD.replace("0.0", "O.0") + RECORD, "1: 'O.0' is not a finite number"),
        (RECORD + RECORD.replace("0.0", "#N/A"), "2: '#N/A' is not a finite number"),
        ("time yaw", "1: no line holds a record"),
    ],
)
def test_bad_records(convert, records, message):
    with pytest.raises(InputError, match=f"records, line {message}"):
        convert(records=records)


@given(st.booleans(), st.integers(0, 60), st.integers(0, 5), st.text("019.,-e \nLTé#", max_size=5))
def test_damage_is_read_or_refused_by_line(convert, in_deck, at, cut, noise):
    texts = [DECK, RECORD]
    text = texts[not in_deck]
    at %= len(text)
    texts[not in_deck] = text[:at] + noise + text[at + cut :]
    try:
        frames = convert(*texts)
    except InputError as error:
        assert ", line " in str(error)
    else:
        assert np.isfinite([*frames[0].angles.values()]).all()
