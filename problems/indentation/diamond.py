"""What the elasticity of a diamond indenter changes. The solver's indenter is rigid.

On a load-depth curve, the diamond's elastic displacement adds to the metal's. So the metal seems to have a lower
modulus: the one that gives the same reduced modulus with a rigid indenter (ISO 14577-1; Dao et al., Acta Materialia
49, 2001).

That does not hold for the imprint, which shows nothing of the diamond's own recovery. The contact pressure flattens the
diamond a little, and the metal is indented by that blunter pyramid. So the imprint is slightly shallower, and its
pile-up is still that of the metal's own modulus.
"""

from dataclasses import replace

from simjury.problems.indentation.features import measure
from simjury.problems.indentation.surface import Surface

MODULUS_GPA = 1141.0
POISSON = 0.07
_COMPLIANCE = (1 - POISSON**2) / MODULUS_GPA  # the diamond's share of 1 / reduced modulus
_METAL_POISSON = 0.3
_ADDED_COMPLIANCE = _COMPLIANCE / (1 - _METAL_POISSON**2)  # what that adds to the metal's 1 / E
# The slope that a pressure H takes from the diamond, over H (1 - nu^2) / E. Under the same pressure the metal's flank
# springs back by 0.45 of that in the shipped Vickers simulations, and in CalculiX a cone gives 1.3 times as much as a
# flat body (scripts/bench/diamond.py).
_FLATTENING = 0.6
_STIFFEST_GPA = 1e4  # stands for a contact that is stiffer than the diamond alone


def apparent_modulus(E_GPa: float) -> float:
    """The modulus of a metal that would unload from a rigid indenter as this one does from a diamond."""
    return 1 / (1 / E_GPa + _ADDED_COMPLIANCE)


def true_modulus(apparent_GPa: float) -> float:
    """The modulus of a metal that shows this one under a diamond. It is the inverse of `apparent_modulus`."""
    return 1 / max(1 / apparent_GPa - _ADDED_COMPLIANCE, 1 / _STIFFEST_GPA)


def flattening(hardness_GPa: float) -> float:
    """How much the slope of the diamond's faces, and so of the imprint's flank, falls under this mean pressure."""
    return _FLATTENING * _COMPLIANCE * hardness_GPa


def left_by_diamond(surface: Surface, C_GPa: float) -> Surface:
    """A simulated surface, as a diamond would leave it at the same load. Synthetic scans are made from this."""
    imprint = measure(surface.profile(), surface.faces)
    hardness_GPa = C_GPa / imprint.area
    share_lost = flattening(hardness_GPa) / imprint.pile_up.slope
    return replace(surface, heights=(1 - share_lost) * surface.heights)
