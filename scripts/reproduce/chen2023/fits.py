"""Train on the shipped simulations, by the default method or the paper's, and keep every network."""

import hashlib
from dataclasses import replace

import numpy as np

import simjury
from simjury.api.destination import write_atomically
from simjury.engine.config.loading import load_with
from simjury.engine.inverse.config import build_inverse
from simjury.engine.inverse.examples import gather
from simjury.engine.inverse.trainer import InverseTrainer
from simjury.engine.inverse.training import score
from simjury.engine.models.fitting import run_fit
from simjury.engine.models.inverse.model import Jury
from simjury.engine.models.loading import read_model
from simjury.problems.indentation.hardening import FLOW

CURVE = [name for name, strain in FLOW.items() if 0.02 <= strain <= 0.2]
PARAMETERS = ["E_GPa", "sy_MPa", "n", "K_MPa"]


class Fits:
    """A fitter. Committees have two members here, to save time."""

    def __init__(self, folder, model=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.model = model or simjury.load("imprint")
        self.paper = load_with(build_inverse, "imprint-paper").spec
        own = self.model.spec
        self.default = replace(own, committee=replace(own.committee, members=2))

    def __call__(self, name, stage):
        numbers = b"".join(np.float32(part).tobytes() for part in (stage.x, stage.y, stage.weight))
        key = hashlib.sha256(repr((stage.committee, stage.seed, bool(stage.stack))).encode() + numbers).hexdigest()
        path = self.folder / f"{name}-{key[:16]}.npz"
        if not path.exists():
            write_atomically(path, run_fit(stage).model.to_bytes())
        return read_model(path)

    def trainer(self, spec, noise, family=""):
        """`noise` is that of a scan, with no bias of a laboratory. Volume has the noise of its parts."""
        modes = {
            label: {**mode, "volume": sum(size for name, size in mode.items() if name.startswith("volume_"))}
            for label, mode in self.default.noise.items()
        }
        spec = replace(spec, noise=modes if noise else {}, scatter={}, bias={})
        simulations = {name: sheet for name, sheet in self.model.simulations.items() if name.endswith(family)}
        return InverseTrainer(spec, *gather(spec, simulations), {})


def errors(trainer, member, rows):
    """Each target's MAPE, and that of the curve: the mean over plastic strains from 0.02 to 0.2."""
    found = score(Jury(trainer.spec, (member,)), trainer.noisy("test", rows, trainer.errors, 4096))
    return found | {"curve": np.mean([found.get(name, np.nan) for name in CURVE])}
