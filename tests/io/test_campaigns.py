import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import bladderlib as bl
from bladderlib import cli
from bladderlib.io import read_campaign, read_grid, save_capture

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def grid():
    return read_grid(SAMPLES / "grid_v1.csv")


def test_repeats_load_as_one_table(tmp_path, scene):
    frames = [scene.render() for _ in range(3)]
    grids = [bl.imaging.measure(frame) for frame in frames]
    for pressure, grid, frame in zip((12.5, -3, 12.5), grids, frames, strict=True):
        file = save_capture(tmp_path / "new", grid, pressure, frame)
    assert bl.imaging.read_frame(file.with_suffix(".npz")) == frames[2]
    table = read_campaign(tmp_path / "new")
    assert table[["pressure", "repeat"]].to_numpy().tolist() == [[-3, 1], [12.5, 1], [12.5, 2]]
    assert list(table.grid) == [grids[1], grids[0], grids[2]]
    spread = bl.imaging.repeatability(table.grid)
    assert 2e-4 < np.nanmean(spread.deviation) < 1e-3 and spread.mean.label == "synthetic"


def test_nothing_is_overwritten_even_by_kernels_that_save_at_once(tmp_path, grid):
    (tmp_path / "pa_5-2.csv").write_text("mine")
    with ThreadPoolExecutor(4) as pool:
        files = set(pool.map(lambda _: save_capture(tmp_path, grid, 5), range(12)))
    assert len(files) == len(read_campaign(tmp_path)) == 12
    assert (tmp_path / "pa_5-2.csv").read_text() == "mine"


def test_version_1_still_opens(grid):
    table = read_campaign(SAMPLES / "campaign_v1")
    assert list(table.pressure) == [0, 125, 125] and all(each == grid for each in table.grid)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_manifest_from_a_spreadsheet_is_read_and_added_to(tmp_path, grid, encoding):
    bl.io.write_points(grid, tmp_path / "a.csv")
    text = "Essai n° 2;;\r\n\r\nNote;Pressure (kPa);FILE\r\n=fuite légère;0,25;a.csv"
    (manifest := tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
    save_capture(tmp_path, grid, 1125)
    assert list(read_campaign(tmp_path).pressure) == [250, 1125]
    assert manifest.read_bytes().startswith(text.encode(encoding))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("file,pressure\na.csv,\n", "line 2: the pressure must be finite"),
        ("file,pressure\na.csv,1,5\n", "line 2: it has more cells"),
        ('file,pressure\na.csv,"1,250"\n', "decimals or thousands"),
        ("file;pressure\na.csv;1.250\n", "decimals or thousands"),
        ("file,pressure\na.csv,1\na.csv,2\n", "line 3.*listed once"),
        ("file,pressure\n../a.csv,1\n", "in this folder"),
        ("file,pressure\nb.csv,1\n", "b.csv: no such file"),
        ("file,pressure (kPa absolute)\na.csv,101\n", "gauge pressure"),
        ("file,pressure,unit\na.csv,101,torr\n", "'torr' states no unit"),
        ("file,pressure,unit\na.csv,101,kPa abs\n", "'absolute' states no unit"),
        ("file,pressure [Pa],unit\na.csv,1,kPa\n", "line 2: .*says kPa"),
        ("file,pressure,unit\na.csv,1,kPa\nb.csv,2,\n", "line 3: .*no unit"),
        ("# bladderlib.campaign,1\nfile,pressure [Pa],time\npa_1250-1.csv,12", "line 3: .*cut off"),
        ("file,pressure\n,torr\na.csv,1\n", "torr.*no unit"),
        ("file,pressure [kPa],time\na.csv,0,5,Monday\n", "line 2: it has more cells"),
        ("a.csv,1\n", "no header"),
        ("# bladderlib.campaign,2\nfile,pressure\n", "upgrade"),
    ],
)
def test_a_bad_manifest_is_refused(tmp_path, text, words):
    (tmp_path / "manifest.csv").write_text(text)
    with pytest.raises(bl.InputError, match=words) as caught:
        read_campaign(tmp_path)
    assert "or pass" not in str(caught.value)  # it takes no columns= or decimal=


@pytest.mark.parametrize(
    "text",
    [
        "note,file,pressure\nmin,gonflé.csv,125\nmax,b.csv,250\n",
        "note,file,pressure\n#1,gonflé.csv,125\n# a comment\nMean,b.csv,250\n",
        "note;file;pressure\n% of full;gonflé.csv;125\n# 2;b.csv;250\n",
        "file,pressure,unit\ngonflé.csv,0.125,kPa\n#c.csv,9,Pa\nb.csv,250,Pa\n",
        "file,pressure\ngonflé.csv,0.125 kPa\nb.csv,2.5 mbar\n",
        "file,pressure\n,kPa\ngonflé.csv,0.125\nb.csv,0.25\n",
        "run,file,pressure\n1,gonflé.csv,125\n2,b.csv,250\n# 3,c.csv,900\n",
        "file;pressure [kPa]\ngonflé.csv;0,125\nb.csv;0,25\nTotal;0,375\n",
        "# bladderlib.campaign,1\nfile,pressure [Pa],time\ngonflé.csv,125\nb.csv,250",
        "file,pressure,\ngonflé.csv,0.125,kPa\nb.csv,250,Pa\n",
        "Units: kPa\nfile,pressure\ngonflé.csv,0.125\nb.csv,0.25\n",
        "file,pressure sensor,pressure,unit\ngonflé.csv,A 7,125,3\nb.csv,A 7,250,4\n",
        "file,pressure [Pa],unit\ngonflé.csv,125,left\nb.csv,250,right\n",
        'file,gauge_pressure_kPa\ngonflé.csv,"0,125"\nb.csv,0.25\n',
        '"file" "pressure" "time"\n"1" "gonflé.csv" 125 NA\n"2" "b.csv" 250 NA\n',
    ],
)
def test_a_manifest_keeps_every_capture_in_its_own_unit(tmp_path, grid, text):
    for name in ("gonflé.csv", "b.csv"):
        bl.io.write_points(grid, tmp_path / name)
    (tmp_path / "manifest.csv").write_bytes(text.encode("cp1252"))
    save_capture(tmp_path, grid, 1125)
    found = read_campaign(tmp_path).pressure.to_dict()
    assert found == {"gonflé.csv": 125, "b.csv": 250, "pa_1125-1.csv": 1125}


@contextmanager
def room_for(size):
    """No file may grow past `size` bytes, as when the disk fills."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("room", [0, 5, len("pa_1250-1.csv,12")])
def test_a_line_that_does_not_fit_leaves_the_manifest_as_it_was(tmp_path, grid, room):
    save_capture(tmp_path, grid, 0)
    before = (manifest := tmp_path / "manifest.csv").read_bytes() + b"# a note\n" * 100
    manifest.write_bytes(before)
    with pytest.raises(bl.InputError, match="saved as pa_1250-1"), room_for(len(before) + room):
        save_capture(tmp_path, grid, 1250)
    assert manifest.read_bytes() == before and read_grid(tmp_path / "pa_1250-1.csv") == grid


@pytest.mark.parametrize("left", [None, "", "# bladderlib.camp"])
def test_a_first_capture_that_fails_does_not_block_the_next(tmp_path, grid, left):
    with pytest.raises(bl.InputError, match="cannot be written"), room_for(0):
        save_capture(tmp_path, grid, 1250)
    assert not any(tmp_path.iterdir())
    if left is not None:
        (tmp_path / "manifest.csv").write_text(left)
    save_capture(tmp_path, grid, 1250)
    assert list(read_campaign(tmp_path).pressure) == [1250]


def test_a_second_file_of_one_name_is_mentioned(tmp_path, grid, capsys):
    bl.io.write_points(grid, tmp_path / "kpa_102.csv")
    shutil.copy(tmp_path / "kpa_102.csv", tmp_path / "kpa_102.txt")
    with pytest.warns(UserWarning, match="kpa_102.txt is left out"):
        assert list(read_campaign(tmp_path).index) == ["kpa_102.csv"]
    assert cli.main(["measure", str(tmp_path), "-o", str(tmp_path / "out")]) == 0
    assert "kpa_102.txt" in capsys.readouterr().out


def test_the_command_takes_columns_and_a_decimal_mark(tmp_path, scans):
    rows = [f"7;{x:.3f};{y:.3f};{z:.3f}\n" for x, y, z in 1e3 * scans[132].points.reshape(-1, 3)]
    (file := tmp_path / "scan.txt").write_text("".join(rows).replace(".", ","))
    options = ["--columns", "1,2,3", "--decimal", ",", "--unit", "mm"]
    assert cli.main(["measure", str(file), *options, "-o", str(tmp_path / "grid.csv")]) == 0
    np.testing.assert_allclose(
        read_grid(tmp_path / "grid.csv").points, scans[132].points, atol=1e-6
    )


def test_the_thesis_folders_load_by_their_names(tmp_path, scans):
    (tmp_path / "kpa_132_0204-2").mkdir()
    names = (
        "kpa_101_0204-1.txt",
        "kpa_132_0204-2/dots.txt",
        "kpa_1072_0209-1.txt",
        "kpa-430-0209-1.txt",
    )
    for name in names:
        shutil.copy(bl.thesis.scan_path(101 if "101" in name else 132), tmp_path / name)
    raw = np.random.default_rng(0).permutation(bl.read_points(bl.thesis.scan_path(132)))
    for name in ("kpa_132_0204-1.mat", "kpa_101_0204-1.mat"):
        savemat(tmp_path / name, {"Q": np.append(raw.T, 0 * raw)})
    with pytest.raises(bl.InputError, match="kpa-430 and kpa_1072 cannot be"):
        read_campaign(tmp_path)
    table = read_campaign(tmp_path, pressures={"kpa_1072": 6200, "kpa-430": None})
    assert list(table.pressure) == [0, 6200, 31_000, 31_000] and list(table.repeat) == [1, 1, 1, 2]
    assert list(table.grid) == [scans[101], *[scans[132]] * 3]
    with pytest.raises(bl.InputError, match="would hide"):
        save_capture(tmp_path, scans[101], 0)


def test_the_command_measures_a_folder_and_goes_on_past_a_bad_file(
    tmp_path, photo, scans, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    photo.save("in/first.npz")
    shutil.copy(bl.thesis.scan_path(101), "in")
    Path("in/broken.csv").write_text("x,y,z\n1,2,oops\n")
    assert cli.main(["measure", "in"]) == 1
    said = capsys.readouterr()
    assert "[3/3] kpa_101.txt" in said.out and "repaired" in said.out
    assert "broken.csv, line 2" in said.err and "1 of 3 scans failed" in said.err
    assert read_grid("measured/first.csv") == bl.imaging.measure(photo)
    assert read_grid("measured/kpa_101.csv") == scans[101]

    assert cli.main(["measure", "in/first.npz", "--level"]) == 1
    assert "already exists" in capsys.readouterr().err
    assert cli.main(["measure", "in/first.npz", "--level", "-o", "flat.mat"]) == 0
    assert read_grid("flat.mat").up.tolist() == [0, 0, 1]
    assert cli.main(["measure", "in/first.npz", "--shape", "30x32", "-o", "other"]) == 1
    assert "form one of 32 × 32" in capsys.readouterr().err
