import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import bladderlib as bl
from bladderlib import cli
from bladderlib.io import read_campaign, read_grid, save_capture

SAMPLES = Path(__file__).parent / "samples"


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
        ("a.csv,1\n", "no header"),
        ("# bladderlib.campaign,2\nfile,pressure\n", "upgrade"),
    ],
)
def test_a_bad_manifest_is_refused(tmp_path, text, words):
    (tmp_path / "manifest.csv").write_text(text)
    with pytest.raises(bl.InputError, match=words):
        read_campaign(tmp_path)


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
