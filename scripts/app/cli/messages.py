"""Errors and warnings name Python's keyword arguments. Here they are turned into the command line's options."""

import re

_KEYWORD = re.compile(r"`([a-z_]+)=([^`]*)`")  # such as `store=`, `budget=30` or `extrapolate=True`
_OTHER_NAMES = {"import_": "import", "kernels": "kernel", "floors": "floor", "tolerances": "tolerance"}
_FUNCTIONS = {"`toughness_template(DIR)`": "`simjury toughness --template DIR`"}  # those that are options of a command


def with_options(message: str) -> str:
    """`message`, with "--budget 30" where it has "`budget=30`"."""
    for function, command in _FUNCTIONS.items():
        message = message.replace(function, command)
    return _KEYWORD.sub(_as_option, message)


def _as_option(keyword: re.Match[str]) -> str:
    name, value = keyword.groups()
    option = "--" + _OTHER_NAMES.get(name, name).replace("_", "-")
    return option if value in ("", "True") else f"{option} {value}"
