"""Make the shipped models again, each from the bundled config of its name.

    python3 scripts/dev.py python scripts/models.py [NAME ...] [--stores FOLDER]

The campaigns' stores go into FOLDER, so the script resumes.
"""

import argparse
import sys
from pathlib import Path

import simjury

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "configs" / "models"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[path.stem for path in sorted(MODELS.glob("*.npz"))])
    parser.add_argument("--stores", type=Path, default=ROOT / "runs")
    arguments = parser.parse_args()
    for name in arguments.names:
        status = simjury.run(name, arguments.stores / name)
        print(f"{name}: {status.state}, {status.progress}")
        if not status.succeeded:
            sys.exit(f"{name} is not shipped, since it missed its tolerance")
        simjury.export(arguments.stores / name, "npz", MODELS / f"{name}.npz")
