"""A stand-in for your solver: `solver.py DECK RESULTS` finds a fin's efficiency on finer and finer grids."""

import sys
from pathlib import Path


def efficiency(biot: float, cells: int) -> float:
    """March T'' = biot T from the insulated tip to the base, and compare the mean T with the base's."""
    step = 1 / cells
    temperature = 1.0
    slope = 0.0
    mean = 0.0
    for _ in range(cells):
        middle = temperature + step / 2 * slope
        slope += step * biot * middle
        temperature = middle + step / 2 * slope
        mean += step * middle
    return mean / temperature


def main(deck: str, results: str) -> None:
    cards = [line.split() for line in Path(deck).read_text().splitlines() if line.strip() and line[0] != "#"]
    fin = {name: float(value) for name, value in cards}
    biot = 2 * fin["film"] * fin["length"] ** 2 / (fin["conductivity"] * fin["thickness"])
    with Path(results).open("w") as file:
        for cells in (10, 100, 1000):
            print(f"cells = {cells}, efficiency = {efficiency(biot, cells):.9E}", file=file)
        print("END OF RUN", file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
