"""Reading a deck."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bladderlib as bl
from bladderlib.companions import surface_deck

BARE = """\
<Reference_Marker id="1" body_id="1" pos_x="0" pos_y="0" pos_z="0"/>
<Reference_Marker id="2" body_id="1" pos_x="0" pos_y="1" pos_z="0"/>
<Reference_Marker id="3" body_id="1" pos_x="1" pos_y="0" pos_z="0"/>
<Reference_Marker id="4" body_id="1" pos_x="1" pos_y="1" pos_z="0"/>
<Reference_Marker id="9" body_id="2" pos_x="0.25" pos_y="0.5" pos_z="0.1"/>
<Body_Point id="2" mass="1"/> <Force_Gravity kgrav="-9.81"/>
<Reference_DeformSurface id="5" label="Fläche" u_span="1" v_span="1"
  num_marker_row="2" num_marker_col="2"> 1 2  3 4 </Reference_DeformSurface>
<Force_PTdSF id="1" i_marker_id="9" ref_surface_id="5" radius="0.1"
  force_model="LINEAR" stiffness="1e4" damping="20"/>
<Post_Graphic id="7" type="DeformSurface" surface_id="5" nseg_u="3" nseg_v="2"/>
"""
DECK = f"<Model>{BARE}</Model>"
LINEAR = '"LINEAR" stiffness="1e4" damping="20"'
GRID = 'num_marker_row="2" num_marker_col="2"> 1 2  3 4'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "deck.xml").write_bytes(text.encode(encoding))
        return surface_deck.read(tmp_path / "deck.xml")

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (DECK, "utf-8-sig"),
        ('<?xml version="1.0" encoding="UTF-8"?>\n' + DECK.replace("\n", "\r\n"), "utf-16"),
        (DECK + "\x1a", "cp1252"),
        (f'\n<?xml version="1.0"?>\n<!-- a <list> -->{BARE}', "utf-8"),
        (f"<a><b>{DECK}</b></a>", "utf-8"),
        (DECK.replace(" 1 2  3 4 ", "1, 2, <!-- next row -->\n3, 4"), "utf-8"),
        (DECK.upper().replace("FLÄCHE", "Fläche"), "utf-8"),
    ],
)
def test_a_deck_reads_the_same_however_it_was_saved(read, text, encoding):
    deck = read(text, encoding)
    assert repr(deck) == (
        "Deck(deck.xml; markers: 5; bodies: 1; surfaces: 5 Fläche (2 × 2); elements: force_1)"
    )
    np.testing.assert_allclose(deck.surfaces[5](-0.25, 0), [0.25, 0.5, 0])
    assert (deck.gravity[2], deck.links[0].law(1e-3, 1)) == (-9.81, 30)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</Model>", "", "line 11: malformed XML.*inside the Model of line 1"),
        ("</Model>", "</Model>\nstray", "line 13: malformed XML"),
        ("<Model>", '<!DOCTYPE Model [<!ENTITY a "b">]><Model>', "line 1: a DTD"),
        ("<Model>", "<a>" * 65, "limit of 64 levels"),
        (
            'id="5" label',
            'id="0" label',
            "line 7: Reference_DeformSurface 0: id must be at least 1",
        ),
        ('Marker id="2"', 'Marker id="1"', "line 2: Reference_Marker 1: .*repeated from line 1"),
        ('Marker id="2"', 'Marker id="2.5"', "id must be a whole number"),
        ('u_span="1"', 'u_span="0"', "u_span must be positive"),
        ('u_span="1"', 'u_span="1" U_SPAN="2"', "u_span is given twice"),
        ("label", 'end_type="CLAMPED" label', "end_type must be one of NATURAL"),
        ("label", 'is_u_closed="yes" label', "is_u_closed must be one of TRUE, FALSE"),
        ("label", 'is_u_closed="TRUE" label', "num_marker_row must be at least 4"),
        ("label", 'lambda="1.1" label', "lambda must lie between 0 and 1"),
        ('col="2"', 'col="1"', "num_marker_col must be at least 2"),
        ('col="2"', 'col="257"', "over the limit of 256"),
        ("3 4 ", "3 ", "2 × 2 needs 4 marker ids, but there are 3"),
        ("3 4 ", "3 8 ", r"marker 8 \(row 2, column 2\) is not defined"),
        (
            GRID,
            'is_v_closed="true" num_marker_row="2" num_marker_col="4">1 2 3 1 2 3 4 1',
            "first and last columns differ: row 2 holds 2 and 1",
        ),
        ('marker_id="9"', 'marker_id="8"', "line 9: Force_PTdSF 1: .*marker 8, which is not"),
        ('marker_id="9"', 'marker_id="4"', "own markers"),
        ('ref_surface_id="5"', 'ref_surface_id="6"', "surface 6, which is not defined"),
        (' surface_id="5"', ' surface_id="6"', "Post_Graphic 7: .*surface 6"),
        ("LINEAR", "HERTZIAN", "force_model must be one of LINEAR, POISSON, not 'HERTZIAN'"),
        ("LINEAR", "USERSUB", "force_model must be one of"),
        (LINEAR, '"POISSON" penalty="1" restitution_coef="2"', "coef must lie between"),
        (LINEAR, '"POISSON" penalty="-1" restitution_coef="1"', "penalty must not be negative"),
        (LINEAR, '"POISSON" restitution_coef="1" restitution_coefficient="0"', "disagree"),
        ('radius="', 'radius="-', "radius must not be negative"),
        ('stiffness="', 'stiffness="-', "stiffness must not be negative"),
        ('damping="', 'damping="-', "damping must not be negative"),
        ('damping="20"', "", "damping is missing"),
        ('mass="1"', 'mass="0"', "Body_Point 2: mass must be positive"),
        ('nseg_u="3"', 'nseg_u="0"', "nseg_u must be at least 1"),
        ('pos_z="0.1"', 'pos_z="0.1" rm_id="3"', "rm_id must be 0"),
        *[("0.25", bad, "pos_x must be a finite") for bad in ("nan", "inf", "1e999", "0,25")],
        ("</Model>", "<Force_Gravity/></Model>", "limit of 1 of this kind"),
        ("Reference_DeformSurface", "Other", "has no Reference_DeformSurface"),
    ],
)
def test_bad_input_is_named(read, old, new, message):
    with pytest.raises(bl.InputError, match=f"deck.xml.*{message}"):
        read(DECK.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('u_span="1" v_span="1"', "", "assuming u_span = 1, v_span = 1"),
        ("label", 'end_type="CANTILEVER" label', "assuming lambda = 0.5"),
        ("3 4 ", "3 3 ", r"marker 3 is repeated \(row 2, column 1; row 2, column 2\)"),
        ("</Model>", "<Joint/><JOINT/></Model>", "Joint: unknown element; skipped 2"),
        ('"DeformSurface"', '"Sphere"', "only the type DeformSurface"),
        ("kgrav", "k_grav", "k_grav is ignored; did you mean kgrav"),
        ("<Force_Gravity", "Force_Gravity", "its text is ignored"),
    ],
)
def test_what_is_assumed_or_skipped_warns_once(read, old, new, message):
    with pytest.warns(bl.ModelWarning, match=message) as caught:
        read(DECK.replace(old, new))
    assert len(caught) == 1


def test_closure_explains_its_repeats(read):
    ids = np.pad(np.arange(11, 20).reshape(3, 3), (0, 1), "wrap")
    x = np.random.default_rng(0).normal(size=20)
    marker = '<Reference_Marker id="{}" body_id="1" pos_x="{}" pos_y="0" pos_z="0"/>'
    grid = 'is_u_closed="TRUE" is_v_closed="TRUE" num_marker_row="4" num_marker_col="4">'
    text = BARE.replace(GRID, grid + " ".join(map(str, ids.flat)))
    torus = read(text + "".join(marker.format(k, x[k]) for k in range(11, 20))).surfaces[5]
    np.testing.assert_allclose(torus(0.5, 0.5, 1, 1), torus(-0.5, -0.5, 1, 1), atol=1e-9)


@given(st.integers(0, len(DECK)), st.integers(0, 9), st.text('<>/"=&-.e09 \n\0é', max_size=4))
def test_a_damaged_deck_is_read_or_refused_by_name(read, at, lost, added):
    with warnings.catch_warnings(action="ignore", category=bl.ModelWarning):
        try:
            told = repr(read(DECK[:at] + added + DECK[at + lost :]))
        except bl.InputError as error:
            told = str(error)
    assert "deck.xml" in told


@given(st.floats(-1e30, 1e30), st.sampled_from(["{!r}", " {:.17e} ", "{:+.17E}"]))
def test_numbers_are_read_exactly(read, value, form):
    assert read(DECK.replace("0.25", form.format(value))).positions[4, 0] == value
