"""The Python twins of the commands. Heavy imports are local, so that each call loads only what it uses."""

import os

PathLike = str | os.PathLike[str]
