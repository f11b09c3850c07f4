"""What stops a simulation through no fault of its point, so that it is tried again: a full disk, or no licence."""

import shutil
from pathlib import Path

DISK_FULL = "No space left on device"
_LEAST_FREE = 2**20  # bytes

_LICENCE = r"licen[cs](?:es?|ing)\b"
_SAME_CLAUSE = r"[^;\n]{0,40}"
# Narrow enough to pass over a banner, and the lines with which solvers report a licence that they did get.
LICENCE_ERROR = "(?i)" + "|".join(
    [
        rf"{_LICENCE}(?! (?:agreement|terms|notice)){_SAME_CLAUSE}\b(?<!no )(?<!without )"
        r"(?:error|fail|denied|unavailable|not available|down\b|expired|exceeded|exhausted|not responding|timed out)",
        rf"\b(?:cannot|can't|could not|couldn't|unable to|failed to|error (?:checking|getting|obtaining))\b"
        rf"{_SAME_CLAUSE}{_LICENCE}",
        rf"\b(?:no|not enough|insufficient|out of) (?:(?!warranty)[\w-]+ ){{0,3}}{_LICENCE}"
        r"(?! (?:is )?(?:required|needed))",
        rf"\ball (?:[\w-]+ ){{0,3}}(?:{_LICENCE}|seats|tokens) (?:[\w-]+ ){{0,4}}(?:in use|taken|busy|checked out)",
        r"\b(?:flexlm|flexnet|rlm|lmx|lm-x|dsls)\b:? (?:\w+ )?error",
        r"licensed number of users",
    ]
)


def is_full(folder: Path) -> bool:
    usage = shutil.disk_usage(folder)
    return usage.total > 0 and usage.free < _LEAST_FREE  # some network file systems report no size at all
