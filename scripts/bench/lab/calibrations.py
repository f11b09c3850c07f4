"""Calibrate in this process: the stages of `simjury calibrate`, without starting Ray for each."""

import simjury
from simjury.engine.campaign.fitting import run_regression
from simjury.engine.inverse.calibration import Calibration
from simjury.engine.inverse.course import Course, fingerprint
from simjury.engine.store.marker import count_commits


def calibrated(model, specimens, folder, notes=None):
    plan = Calibration(model, specimens, notes or {})
    store = folder / fingerprint(plan)[:16]
    if not (count_commits(store) and simjury.status(store).succeeded):
        with Course(store, plan) as course:
            course.finish(run_regression)
    return simjury.load(store)
