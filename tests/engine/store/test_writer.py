import errno
import fcntl
import json
import os
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import simjury
from simjury import SimjuryError
from simjury.engine.problem import Result
from simjury.engine.space.variables import Input, Output
from simjury.engine.store.lease import Lease, is_being_written
from simjury.engine.store.table import Origin, Table
from simjury.engine.store.writer import StoreWriter


def make_table(rows, settled, value=1.0, origin=Origin.DESIGN):
    table = Table({"x": Input(0, 1)}, {"y": Output(), "curve": Output(shape=(3, 2))}, "v1")
    table.propose(np.linspace(0, 1, rows)[:, None], 0, [origin] * rows)
    settle(table, settled, value)
    return table


def settle(table, rows, value=1.0):
    for row in rows:
        table.settle(row, Result({"y": value, "curve": np.full((3, 2), row)}, 0.5))


def commit(root, **tables):
    with closing(StoreWriter(root)) as writer:
        writer.commit(tables, {}, {})


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and ".writer" not in path.parts}


@pytest.fixture
def no_locks(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", flock)


def test_plain_xarray_reads_several_tables_with_arrays_and_measured_rows(tmp_path):
    commit(tmp_path, simulations=make_table(8500, range(8500)), lab=make_table(2, [0, 1], origin=Origin.MEASURED))
    simulated, lab = (xr.open_zarr(tmp_path, group=f"tables/{n}", consolidated=False) for n in ("simulations", "lab"))
    assert simulated.curve.shape == (8500, 3, 2)
    assert (simulated.y == 1).all()
    assert simulated.curve.sel(row=2400).values.tolist() == [[2400, 2400]] * 3
    assert simulated.attrs["solver_version"] == "v1"
    assert lab.origin.values.tolist() == ["measured"] * 2


def test_rows_keep_their_ids_when_results_come_out_of_order(tmp_path):
    commit(tmp_path, simulations=make_table(5, [3, 1]))
    assert simjury.open_store(tmp_path).row.values.tolist() == [1, 3]
    everything = simjury.open_store(tmp_path, pending=True)
    assert everything.status.values.tolist() == ["pending", "ok", "pending", "ok", "pending"]


def test_every_file_is_synced_before_the_marker_that_counts_it(tmp_path, monkeypatch):
    events, fsync, rename = [], os.fsync, Path.replace
    monkeypatch.setattr(os, "fsync", lambda fd: (fsync(fd), events.append(("sync", os.fstat(fd).st_ino))))
    monkeypatch.setattr(Path, "replace", lambda old, new: events.append(("publish", rename(old, new))))
    table = make_table(3, [])
    with closing(StoreWriter(tmp_path)) as writer:
        writer.commit({"simulations": table}, {}, {})
        settle(table, [0])
        before = contents(tmp_path)
        events.clear()
        writer.commit({"simulations": table}, {}, {})
    marker = events.index(("publish", tmp_path / "zarr.json"))
    changed = [path for path, content in contents(tmp_path).items() if content != before[path]]
    assert len(changed) > 3
    for path in changed:
        published = events.index(("publish", path))
        assert ("sync", path.stat().st_ino) in events[:published]
        assert ("sync", path.parent.stat().st_ino) in events[published : marker if published < marker else None]


def test_a_full_disk_keeps_the_last_commit_and_hides_the_unfinished_one(tmp_path, monkeypatch):
    table, write = make_table(3, [0]), Lease.write

    def full(lease, path, content):
        if path == tmp_path / "zarr.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        write(lease, path, content)

    with closing(StoreWriter(tmp_path)) as writer:
        writer.commit({"simulations": table}, {}, {})
        settle(table, [1])
        table.propose(np.ones((1, 1)), 1, [Origin.QUERY])
        monkeypatch.setattr(Lease, "write", full)
        with pytest.raises(SimjuryError, match="No space left"):
            writer.commit({"simulations": table}, {}, {})
    np.testing.assert_equal(simjury.open_store(tmp_path, pending=True).y.values, [1, np.nan, np.nan])


def test_a_second_writer_waits_for_the_first_and_is_refused_if_it_lives(tmp_path):
    first = StoreWriter(tmp_path)
    assert is_being_written(tmp_path)
    with pytest.raises(SimjuryError, match="being written by another run"):
        StoreWriter(tmp_path, patience=0.2)
    threading.Timer(0.3, first.close).start()
    commit(tmp_path, simulations=make_table(2, [0]))
    assert simjury.open_store(tmp_path).sizes["row"] == 1
    assert not is_being_written(tmp_path)


def test_without_locks_a_superseded_writer_changes_no_byte(tmp_path, no_locks):
    stale = make_table(4, [0])
    with closing(StoreWriter(tmp_path)) as first:
        first.commit({"simulations": stale}, {}, {})
        assert is_being_written(tmp_path)
        commit(tmp_path, simulations=make_table(4, [0, 1, 2]))
        before = contents(tmp_path)
        settle(stale, [1], value=-1.0)
        for tables in ({"simulations": stale}, {"other": stale}, {}):
            with pytest.raises(SimjuryError, match="taken over"):
                first.commit(tables, {}, {})
    assert contents(tmp_path) == before


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-4] + b"oops")])
def test_a_lost_or_corrupt_chunk_is_reported_and_never_read_as_data(tmp_path, damage):
    commit(tmp_path, simulations=make_table(3, [0, 1, 2]))
    damage(tmp_path / "tables/simulations/y/c/0")
    with pytest.raises(SimjuryError, match="damaged"):
        simjury.open_store(tmp_path)


def test_a_folder_of_other_files_or_a_newer_store_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("precious")
    with pytest.raises(SimjuryError, match="not a simjury store"):
        StoreWriter(tmp_path)
    (tmp_path / "zarr.json").write_text(json.dumps({"attributes": {"simjury_format": 99}}))
    with pytest.raises(SimjuryError, match="upgrade"):
        StoreWriter(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"thesis.tex", "zarr.json"}
