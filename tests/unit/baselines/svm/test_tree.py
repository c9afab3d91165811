import numpy as np
import pytest

from baselines import TreeSVM


@pytest.fixture(scope="module")
def tree():
    y = np.repeat(np.arange(4), 15)
    centers = np.array([[0, 0], [30, 0], [3, 0], [30, 4]])
    return TreeSVM().fit(centers[y] + np.random.default_rng(0).normal(size=(60, 2)), y)


def test_root_splits_the_most_separable_groups_of_classes(tree):
    assert len(tree.nodes_) == 3
    assert (tree.branches_[0] * tree.branches_[0, 0]).tolist() == [1, -1, 1, -1]


def test_predict_equals_a_traversal_from_root_to_leaf(tree):
    nodes_by_classes = {
        tuple(np.flatnonzero(sides)): (sides, node)
        for sides, node in zip(tree.branches_, tree.nodes_, strict=True)
    }
    for point in np.random.default_rng(1).uniform(-5, 35, (40, 1, 2)):
        remaining_classes = (0, 1, 2, 3)
        while len(remaining_classes) > 1:
            sides, node = nodes_by_classes[remaining_classes]
            remaining_classes = tuple(np.flatnonzero(sides == node.predict(point)))
        assert tree.predict(point) == remaining_classes
