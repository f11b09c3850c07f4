"""What to tell a user whose store cannot be resumed. An option is advised only if it would be accepted."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from simjury.engine.campaign.settings import Config
from simjury.engine.campaign.sources import Inapplicable, read_import, read_reuse
from simjury.engine.errors import SimjuryError
from simjury.engine.solver.setup import Setup


def advise_new_store(root: Path, config: Config, setups: Sequence[Setup], can_import: bool = True) -> str:
    """The remedy, with the option that carries the results in `root` over to `config`, if one does.

    `setups` are those of the config's levels. `can_import` says whether the command has `--import`.
    """
    with warnings.catch_warnings(action="ignore"):  # of rows that would be left out
        try:
            read_reuse(root, config, setups)
        except SimjuryError:
            pass
        else:
            return f"give a new --store, and add --reuse {root}"
        try:
            read_import(root, config, setups[-1])
        except Inapplicable as error:
            return f"give a new --store, which starts from nothing, since {error.reason}"
    if not can_import:
        return "give a new --store"
    return f"give a new --store, and add --import {root} if you know that its results still hold"
