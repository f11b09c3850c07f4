"""Make the shipped models again, each from the bundled config of its name.

    python3 scripts/dev.py python scripts/models.py [NAME ...] [--stores FOLDER]

The campaigns' stores go into FOLDER, so the script resumes.
"""

import argparse
import sys
from pathlib import Path

import simjury
from simjury.engine.bundled import bundled_inverse_configs, bundled_inverse_models, bundled_models

ROOT = Path(__file__).resolve().parent.parent
REUSES = {"load-depth": "imprint"}  # they have the same 2D simulations

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*bundled_models(), *bundled_inverse_models()])
    parser.add_argument("--stores", type=Path, default=ROOT / "runs")
    arguments = parser.parse_args()
    for name in arguments.names:
        reuse = arguments.stores / REUSES[name] if name in REUSES else None
        status = simjury.run(name, arguments.stores / name, reuse=reuse if reuse and reuse.exists() else None)
        print(f"{name}: {status.state}, {status.progress}")
        if not status.succeeded:
            sys.exit(f"{name} is not shipped, since it missed its tolerance")
        folder = "inverse" if name in bundled_inverse_configs() else "models"
        simjury.export(arguments.stores / name, "npz", ROOT / "configs" / folder / f"{name}.npz")
