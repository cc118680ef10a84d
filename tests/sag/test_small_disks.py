"""A home on a real disk that is full, or read-only. `make test-store` runs these where they may mount one."""

import os
import shutil
import subprocess
import zipfile
from contextlib import suppress

import pytest

from octx_sag.installation.install import import_octx
from octx_sag.storage.home import Home
from tests.sag.feeds import files_holding
from tests.sag.packages import PAGES, Publisher, found, sag
from tests.sag.stored_home import FIXTURES
from tests.sag.test_erasure import MARKER, many_pages

pytestmark = pytest.mark.skipif(os.environ.get("OCTX_TEST_MOUNTS") != "1", reason="OCTX_TEST_MOUNTS is not 1")


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "disk", tmp_path / "disk"], check=True)
    yield tmp_path / "disk"
    subprocess.run(["umount", "--lazy", tmp_path / "disk"], check=True)


@pytest.fixture
def home(disk):
    with Home(disk / "home") as home:
        yield home


def fill(disk):
    with open(disk / "filler", "ab", buffering=0) as filler, suppress(OSError):
        while filler.write(bytes(1 << 16)):
            pass
    assert shutil.disk_usage(disk).free == 0


def make_read_only(disk):
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)


@pytest.mark.parametrize("spoil", [fill, make_read_only])
def test_it_can_be_searched_and_says_why_it_cannot_be_changed(home, disk, publisher, embeddings, spoil):
    import_octx(home, publisher.release())
    home.close()
    spoil(disk)
    assert found(home, "welding robot")[0] == "heron.md"
    assert "handbook" in sag(home, "show", "handbook")
    said = sag(home, "install", publisher.release({"a.md": "# A\n"}, "1.1.0"), exit_code=2)
    assert "full" in said or "space" in said or "ead-only" in said


@pytest.mark.parametrize("spoil", [fill, make_read_only])
def test_so_can_one_that_an_earlier_release_wrote(home, disk, spoil):
    with zipfile.ZipFile(FIXTURES / "home-1.zip") as archive:
        archive.extractall(disk)
    spoil(disk)
    assert found(home, "三十天") == ["leave.md"]


@pytest.mark.parametrize("spoil", [fill, make_read_only])
def test_changes_that_are_still_in_the_log_are_seen(home, disk, publisher, tmp_path, spoil):
    with Home(tmp_path / "live") as live:
        import_octx(live, publisher.release())
        shutil.copytree(live.path, home.path, ignore=shutil.ignore_patterns("*-shm"))
    assert home.store_path.with_name("store.sqlite3-wal").stat().st_size
    spoil(disk)
    assert found(home, "welding")[0] == "heron.md"


def test_a_reader_sees_changes_once_there_is_room_again(home, disk, publisher):
    import_octx(home, publisher.release())
    home.close()
    fill(disk)
    assert not found(home, "sabbatical")
    (disk / "filler").unlink()
    sag(home, "install", publisher.release({"new.md": "# Sabbatical\n"}, "1.1.0"))
    assert found(home, "sabbatical") == ["new.md"]


@pytest.mark.parametrize("pages", [3, 3000])
def test_a_full_one_can_be_uninstalled_from(home, disk, publisher, tmp_path, pages):
    import_octx(home, publisher.release(PAGES))
    import_octx(home, Publisher(tmp_path / "secret", "secret").release(many_pages(pages, MARKER)))
    home.close()
    size = home.store_path.stat().st_size
    fill(disk)
    sag(home, "uninstall", "secret")
    assert files_holding(home, MARKER) == []
    assert found(home, "welding")[0] == "heron.md"
    assert shutil.disk_usage(disk).free >= size - home.store_path.stat().st_size - 2**20
