import signal
import subprocess

import commands
import numpy as np
import pytest
from inverses import CONFIG, SOLVERS, Lab, trained

import simjury
from simjury.engine.store.marker import has_marker, read_marker

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A campaign that was stopped while it simulated and again while it trained, and then finished."""
    folder = tmp_path_factory.mktemp("inverse")
    counting = SOLVERS + f"\n_dear = dear\ndef dear(**point):\n    open({str(folder / 'calls')!r}, 'a').write('.')\n"
    commands.write_problem(folder, counting + "    return _dear(**point)\n", CONFIG)
    command, store = [*commands.COMMAND, "run", "config.toml", "--store", "store", "--workers", "1"], folder / "store"
    for reached in (lambda status: status.simulations > 0, lambda status: status.round >= 2):
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
            commands.wait_for(lambda reached=reached: has_marker(store) and reached(simjury.status(store)))
            process.send_signal(signal.SIGTERM)
        assert (process.returncode, simjury.status(store).state) == (75, "interrupted")
    early = read_marker(store).models
    done = commands.simjury(*command[len(commands.COMMAND) :], cwd=folder)
    assert done.returncode == 0, done.stderr
    assert "mean errors on 29 held-out rows: first" in done.stderr
    assert early.keys() >= {"y1", "lift"}
    return folder


def test_an_interrupted_campaign_gives_the_undisturbed_model_and_repeats_little(folder):
    features = (lab := Lab(0.2)).measure(lab.targets(5))
    assert simjury.load(folder / "store").evaluate(features).upper == pytest.approx(
        trained().evaluate(features).upper, rel=1e-3
    )
    status = simjury.status(folder / "store")
    assert (status.state, status.simulations, status.failed, status.claimed_error) == ("complete", 650, 0, None)
    assert (folder / "calls").stat().st_size < 650 + 375  # a message holds a share of one table
    assert np.unique(simjury.open_store(folder / "store", "dear-wide")["grip"]).tolist() == [0.1, 0.2, 0.3, 0.4]


def test_a_finished_campaign_is_not_run_again_and_another_is_refused(folder):
    before = read_marker(folder / "store").commit
    assert simjury.run(folder / "config.toml", folder / "store").succeeded
    with pytest.raises(simjury.SimjuryError, match="has other points"):
        simjury.run(folder / "config.toml", folder / "store", set={"inverse.seed": 1})
    with pytest.raises(simjury.SimjuryError, match=r"holds an inverse campaign; give a new `store=`$"):
        simjury.run("cantilever2d", folder / "store")
    assert read_marker(folder / "store").commit == before


def test_an_exported_model_spares_another_campaign_its_simulations(folder, tmp_path):
    calls, model = (folder / "calls").stat().st_size, simjury.export(folder / "store", "npz", tmp_path)
    changes = {
        "inverse.lift": False,
        "inverse.cheap_simulations": 520,
        "committee.soap_steps": 100,
        "committee.steps": 5,
    }
    assert simjury.run(folder / "config.toml", tmp_path / "next", set=changes, reuse=model).simulations == 670
    assert (folder / "calls").stat().st_size == calls + 20
    assert simjury.load(tmp_path / "next").auxiliary_models.keys() == {"y1", "forward"}
