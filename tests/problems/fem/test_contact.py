import numpy as np
import pytest

from simjury.problems.fem.contact import Contact


def floor(position):
    return position[:, 0], np.tile([1.0, 0, 0], (len(position), 1))


@pytest.mark.parametrize(
    ("pull", "force", "position"),
    [
        ([1, 2, 0], [0, 0, 0], [1, 2, 0]),
        ([-10, 1, 2], [10, -1, -2], [0, 0, 0]),
        ([-10, 3, 4], [10, -1.8, -2.4], [0, 1.2, 1.6]),
    ],
    ids=["lifts", "sticks", "slides"],
)
def test_a_node_on_a_spring_obeys_coulombs_law(pull, force, position):
    contact = Contact(floor, 0.3, np.arange(1), np.eye(3)[None], np.array([1e6]), np.array([0.1]))
    u, f = np.array([[-0.1, -0.01, 0.02]]), np.zeros((1, 3))
    for _ in range(12):
        law = contact.linearise(u, u, f)
        change = np.linalg.solve(np.eye(3) + law.stiffness[0], (pull - u + law.force)[0])
        u, f = u + change, law.force - law.stiffness @ change
    assert (f[0], u[0]) == (pytest.approx(force, abs=1e-7), pytest.approx(position, abs=1e-7))
