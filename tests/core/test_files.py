"""What a killed writer leaves behind, and paths across Windows drives."""

import ntpath
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from sarcasm_suite._utils import paths
from sarcasm_suite._utils.files import atomic, new_folder, write_text

WRITER = """
from pathlib import Path
from sarcasm_suite._utils.files import atomic, new_folder

with atomic(Path("out/results.csv")) as file, new_folder(Path("out/new")) as new, new_folder(Path("empty")) as inside:
    for path in (file, new / "part", inside / "part"):
        path.write_text("half")
    print("writing", flush=True)
    input()
"""


@contextmanager
def writer():
    """Yield a process that is in the middle of a file and two folders, and finishes them on a line of input."""
    Path("empty").mkdir()
    with subprocess.Popen([sys.executable, "-c", WRITER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"writing"
        yield process


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def make_old(*files):
    for file in files:
        os.utime(file, (0, 0))


def test_the_next_writer_clears_away_what_a_kill_left():
    with writer() as process:
        process.kill()
    assert len(list(Path().rglob("*.partial"))) == 3
    write_text(Path("out/other.csv"), "whole")
    with new_folder(Path("empty")) as staging:
        (staging / "whole").touch()
    assert (names("out"), names("empty")) == (["other.csv"], ["whole"])


def test_a_living_writer_s_partials_stay_however_old():
    with writer() as process:
        make_old(*Path("out").iterdir())
        write_text(Path("out/other.csv"), "whole")
        process.communicate(b"\n")
    assert process.returncode == 0 and Path("out/results.csv").read_text() == "half"
    assert (names("out"), names("empty")) == (["new", "other.csv", "results.csv"], ["part"])


def test_two_writers_in_one_process_leave_each_other_alone():
    with atomic(Path("first")) as partial:
        partial.write_text("1")
        write_text(Path("second"), "2")
    assert names(".") == ["first", "second"]


@pytest.mark.parametrize("durable", [True, False])
def test_a_partial_without_a_lock_goes_once_it_is_old_and_the_user_s_files_never(tmp_path, durable):
    old, recent = Path(".a.0123abcd.partial"), Path(".b.0123abcd.partial")
    own = [Path(".notes.partial"), Path("film.0123abcd.partial")]
    for file in (old, recent, *own):
        file.touch()
    make_old(old, *own)
    with atomic(tmp_path / "new", durable) as partial:
        partial.touch()
    assert set(Path().iterdir()) == {recent, *own, Path("new")}


def test_paths_on_another_drive_stay_whole(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath, fsencode=os.fsencode))
    folder, near, far = map(PureWindowsPath, ["C:/study/out", "C:/study/my #1.mp4", "D:/films/my #1.mp4"])
    assert [paths.relative_if_possible(path, folder).as_posix() for path in (near, far)] == [
        "../my #1.mp4",
        "D:/films/my #1.mp4",
    ]
    assert [paths.link_to(path, folder) for path in (near, far)] == [
        "../my%20%231.mp4",
        "file:///D:/films/my%20%231.mp4",
    ]
    assert list(map(str, paths.without_shared_folder([folder, near]))) == ["out", "my #1.mp4"]
    assert paths.without_shared_folder([near, far]) == [near, far]
