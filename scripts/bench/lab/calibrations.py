"""Calibrate in this process: the stages of `simjury calibrate`, without starting Ray for each."""

import simjury
from simjury.engine.execute.local import LocalExecutor
from simjury.engine.inverse.calibration import Calibration
from simjury.engine.study.drive import run_in_store, run_to_end


def calibrated(model, specimens, folder, notes=None):
    calibration = Calibration(model, specimens, notes)
    store = folder / calibration.fingerprint[:16]
    run_to_end(calibration, store, lambda sequence, root, _: run_in_store(sequence, root, LocalExecutor()))
    return simjury.load(store)
