import numpy as np
import pytest
from numpy.testing import assert_array_equal

from slopewise.model.design import Basis, Design


@pytest.mark.parametrize("seed", range(10))
def test_any_pairs_in_any_order_are_their_columns_products(seed):
    random = np.random.default_rng(seed)
    values = {name: random.normal(size=9) for name in "abcd"} | {"kind": np.arange(9) % 3}
    bases = [Basis(name, "value", [0.0], [], []) for name in "abcd"]
    bases.insert(2, Basis("kind", "levels", [0.0, 0.0], ["p", "q", "r"], [-1, 0, 1]))
    columns = [[values[name]] for name in "abcd"]
    columns.insert(2, [values["kind"] == 1, values["kind"] == 2])
    pairs = [[a, b] for a in range(5) for b in range(5) if random.random() < 0.7 and a * b != 4]
    design = Design(bases, [[basis] for basis in range(5)] + pairs, [])
    products = [left * right for a, b in pairs for left in columns[a] for right in columns[b]]
    assert_array_equal(design.matrix(values), np.vstack([*columns, products]))
