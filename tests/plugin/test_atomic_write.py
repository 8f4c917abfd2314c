import os
import stat

import numpy as np
import pytest

from napari_linework.io import save_result
from napari_linework.io.atomic import atomic_write
from napari_linework.results import Result

LINE = Result(np.eye(2)[None])


@pytest.mark.parametrize("name", ["a.lines.json", "a.csv", "a.roi", "RoiSet.zip"])
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch, name):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / name).write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_result(LINE, tmp_path / name)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: b"old"}


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "new") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_errors_name_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"a\.csv'$"):
        save_result(LINE, tmp_path / "missing" / "a.csv")
    with pytest.raises(ValueError, match=r"'a\.xlsx' in \.lines\.json"):
        save_result(LINE, tmp_path / "a.xlsx")


@pytest.mark.skipif(os.name == "nt", reason="needs links and POSIX permissions")
def test_links_and_permissions_are_kept(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o640)
    link.symlink_to(target)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o640)
