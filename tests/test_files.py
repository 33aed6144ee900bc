"""What every reader and writer shares: text encodings, and folders that are closed to the user."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bladderlib as bl
from bladderlib import cli
from bladderlib._files import read_text
from bladderlib.imaging import read_frame
from bladderlib.io import read_campaign, write_points

WORDS = ["µm", "N/mm²", "gonflé", "21 °C", "±", "€", "Übung", ";;;;", "1,2,3\n"]


@given(
    words=st.lists(st.sampled_from(WORDS), min_size=1),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_text_comes_back_from_each_encoding(tmp_path, words, encoding, end):
    text = " ".join(words)
    (file := tmp_path / "a.txt").write_bytes(text.replace("\n", end).encode(encoding))
    assert read_text(file) == text


def test_a_title_in_another_code_page_does_not_stop_the_numbers(tmp_path):
    (file := tmp_path / "a.csv").write_bytes("測定、21 °C\nx,y,z\n1,2,3\n".encode("shift_jis"))
    assert bl.read_points(file).tolist() == [[1, 2, 3]]


@contextmanager
def ordinary_user():
    """Permissions do not bind the administrator."""
    if administrator := os.geteuid() == 0:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if administrator:
            os.setresuid(0, 0, 0)


@pytest.mark.skipif(os.name != "posix", reason="it sets POSIX permissions")
def test_a_folder_that_may_not_be_entered_is_named(capsys):
    import bladderlib.io.batch  # noqa: F401  # while the package can still be read

    readers = [bl.read_points, bl.load_run, read_frame, read_campaign]
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        (closed := Path(name) / "closed").mkdir(0)
        with ordinary_user():
            for use in (*readers, lambda path: write_points([[1, 2, 3]], path)):
                for path in (closed, closed / "a.csv"):
                    with pytest.raises(bl.InputError, match=r"closed.*[Pp]ermission"):
                        use(path)
            assert cli.main(["measure", str(closed)]) == 1
    assert "no permission" in capsys.readouterr().err
