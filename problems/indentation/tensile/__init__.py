"""A measured tensile curve, from its file to a hardening law.

`file` finds the columns, and `reading` cleans the record with the help of `elastic_line` and `necking`. The result is a
`curve.TensileCurve`, which `flow_law` turns into the solver's flow curve.
"""

from simjury.problems.indentation.tensile.curve import Described, TensileCurve
from simjury.problems.indentation.tensile.reading import read_tensile

__all__ = ["Described", "TensileCurve", "read_tensile"]
