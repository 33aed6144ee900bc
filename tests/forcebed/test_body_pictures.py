"""Shaded pictures, line drawings and plots of the sphere body."""

from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from bladderlib import InputError, plots
from bladderlib.forcebed import body

MARKUP = '<b>R&D</b> "é"'
BALL = body.Body([body.Segment(MARKUP, "ROOT", None, (0, 0, 0), 1, [[0, 0, 0, 1]])])
ABOVE = body.Camera((0, 0, 5), width=4, pixels=(200, 200))


def sheet(z, left=-9, slope=0):
    corners = [(left, -9), (9, -9), (9, 9), (left, 9)]
    return body.Polygon(MARKUP, [(x, y, z + slope * x) for x, y in corners])


def shapes(drawing, tag):
    return ElementTree.fromstring(drawing.svg).findall(f".//{{*}}{tag}")


def test_a_unit_sphere():
    alone = body.render(BALL.pose(), ABOVE)
    assert np.count_nonzero(alone.grey) == np.isfinite(alone.depth).sum() == 7860
    assert alone.grey[99, 130] == 213  # the pixel centred on (0.61, 0.01)
    assert alone.depth[99, 130] == pytest.approx(5 - np.sqrt(1 - 0.61**2 - 0.01**2))
    cut = body.render(BALL.pose(), ABOVE, [sheet(0.6)])
    assert (cut.depth == alone.depth).sum() == 5024
    assert_allclose(cut.depth[cut.depth != alone.depth], 4.4)


def test_the_picture_is_the_right_way_round():
    camera = body.Camera((0, -5, 0), width=8, pixels=(80, 60))
    grey = body.render(BALL.pose(origin=(2, 0, 1)), camera).grey
    assert grey.shape == (60, 80)
    assert_allclose(np.argwhere(grey).mean(axis=0) + 0.5, (20, 60))


def test_a_sloping_polygon_has_two_sides():
    away, ramp = BALL.pose(origin=(50, 0, 0)), sheet(0, left=0, slope=0.75)
    picture = body.render(away, ABOVE, [ramp])
    assert_array_equal(picture.grey[7], [0] * 100 + [214] * 100)
    assert_allclose(picture.depth[7, 100:], 5 - 0.75 * np.linspace(0.01, 1.99, 100))
    assert body.render(away, body.Camera((0, 0, -5)), [ramp]).grey.max() == 214


def test_nothing_behind_the_eye_or_edge_on_is_seen():
    wall = body.Polygon("WALL", [(0, 0, 0), (0, 1, 0), (0, 1, 1)])
    assert not body.render(BALL.pose(origin=(0, 0, 7)), ABOVE, [sheet(6), wall]).grey.any()


def test_hidden_lines():
    (circle,) = shapes(body.draw(BALL.pose(), ABOVE, [sheet(2, 0)], hide=False), "circle")
    assert [float(circle.get(a)) for a in ("cx", "cy", "r")] == [100, 100, 50]
    (arc,) = shapes(body.draw(BALL.pose(), ABOVE, [sheet(2, 0)]), "path")
    ends = np.array([part.split()[-2:] for part in arc.get("d").split("A")], dtype=float)
    assert_allclose(ends[[0, -1]], [[100, 150], [100, 50]], atol=1)
    assert ends[1:-1, 0].max() < 100  # it goes round by the left
    lines = shapes(body.draw(BALL.pose(), ABOVE, [sheet(0.6, 0)]), "line")
    heights = sorted(float(line.get(end)) for line in lines for end in ("y1", "y2"))
    assert_allclose(heights, [0, 60, 140, 200], atol=1)


def test_names_stay_text():
    drawing = body.draw(BALL.pose(), ABOVE, [sheet(0)])
    assert [title.text for title in shapes(drawing, "title")] == [MARKUP] * 2
    assert not shapes(drawing, "b")
    explorer = plots.explore_pose(BALL, [sheet(0)])
    for shown in (explorer.status.value, *explorer.figure.data[1].text):
        assert "&lt;b&gt;R&amp;D" in shown and "<" not in shown


def test_poses_play_and_turn_amber_when_they_collide():
    poses = {"clear": BALL.pose(origin=(0, 0, 2)), "sunk": BALL.pose()}
    plot = plots.body(poses, [sheet(0)])
    shown = [(frame.name, max(frame.data[0].intensity)) for frame in plot.frames]
    assert shown == [("clear", 0), ("sunk", 1)]
    with pytest.raises(InputError, match="one body"):
        plots.body(poses | {"other": body.default().pose()})


def test_a_concave_polygon_is_filled_exactly():
    corners = [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 2], [0, 2]]
    fill = plots.body(BALL.pose(), [body.Polygon("U", [(x, 0, z) for x, z in corners])]).data[2]
    a, b, c = np.column_stack([fill.x, fill.y, fill.z])[[fill.i, fill.j, fill.k]] / 1e3
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(6, abs=1e-5)


def test_saving(tmp_path):
    picture, drawing = body.render(BALL.pose(), ABOVE), body.draw(BALL.pose(), ABOVE)
    with Image.open(picture.save(tmp_path / "a.png")) as image:
        assert_array_equal(image, picture.grey)
    assert_array_equal(np.load(picture.save(tmp_path / "a.npy")), picture.depth)
    assert drawing.save(tmp_path / "a.svg").read_text("utf-8") == drawing.svg
    for made, name in ((picture, "a.png"), (drawing, "a.svg")):
        with pytest.raises(InputError, match="already exists"):
            made.save(tmp_path / name)
        with pytest.raises(InputError, match="must end in"):
            made.save(tmp_path / "a.jpg")
        assert made.save(tmp_path / name, overwrite=True) == tmp_path / name


def test_sequences(tmp_path):
    film = [body.render(BALL.pose(origin=(x, 0, 0)), ABOVE) for x in (-1, 0, 1)]
    with Image.open(*body.write_pictures(iter(film), tmp_path / "a.gif", rate=5)) as gif:
        gif.seek(2)
        assert (gif.n_frames, gif.info["duration"]) == (3, 200)
        assert_array_equal(gif.convert("L"), film[2].grey)
    files = body.write_pictures(film, tmp_path / "a.png")
    with Image.open(tmp_path / "a_0001.png") as image:
        assert_array_equal(image, film[1].grey)
    files[0].unlink()
    with pytest.raises(InputError, match=r"a_0001\.png: already exists"):
        body.write_pictures(film, tmp_path / "a.png")
    with pytest.raises(InputError, match="each picture"):
        body.write_pictures([*film, None], tmp_path / "b.png")
    assert sorted(f.name for f in tmp_path.iterdir()) == ["a.gif", "a_0001.png", "a_0002.png"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": (0, 0, 5)}, "different points"),
        ({"up": (0, 0, 1)}, "up must point across"),
        ({"width": 0}, "width must be positive"),
        ({"pixels": (0, 9)}, "at least 1"),
        ({"pixels": (9, 5000)}, "at most 4096"),
    ],
)
def test_bad_cameras(options, message):
    with pytest.raises(InputError, match=message):
        body.Camera((0, 0, 5), **options)


def test_a_still_too_long_for_a_gif_is_refused(tmp_path):
    still, other = (
        body.render(body.default().pose(), body.Camera(eye, pixels=(20, 20)))
        for eye in ((3, 0, 0), (0, 3, 0))
    )
    with pytest.raises(InputError, match="655 s"):
        body.write_pictures([still] * 7 + [other], tmp_path / "slow.gif", rate=0.01)
    assert not list(tmp_path.iterdir())
