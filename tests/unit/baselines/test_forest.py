import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from baselines import ForestClassifier, ForestRegressor


def test_node_table_gives_the_probabilities_of_the_trees():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 5))
    y = rng.integers(3, size=60)
    X_test = rng.normal(size=(99, 5))
    trees = [DecisionTreeClassifier(max_depth=depth).fit(X, y) for depth in (1, 3, 9)]
    forest = ForestClassifier()
    forest._store_nodes([tree.tree_ for tree in trees])
    totals = forest.values_[forest._find_leaves(X_test.astype(np.float32))].sum(axis=1)
    np.testing.assert_allclose(totals, sum(tree.predict_proba(X_test) for tree in trees))


@pytest.mark.parametrize("random_cuts", [True, False])
@pytest.mark.parametrize(
    ("forest_class", "tree_class", "max_features"),
    [
        (ForestClassifier, DecisionTreeClassifier, "sqrt"),
        (ForestRegressor, DecisionTreeRegressor, 1 / 3),
    ],
)
def test_built_tree_equals_that_of_the_public_estimator(
    forest_class, tree_class, max_features, random_cuts
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 20)).astype(np.float32)
    y, weights = rng.integers(3, size=(2, 60))
    tree = forest_class(random_cuts=random_cuts)._build_tree(X, y, weights.astype(float), seed=7)
    expected = tree_class(
        splitter="random" if random_cuts else "best",
        max_features=max_features,
        random_state=np.random.RandomState(np.random.PCG64(7)),
    ).fit(X, y, weights)
    np.testing.assert_array_equal(tree.threshold, expected.tree_.threshold)
    np.testing.assert_array_equal(tree.value, expected.tree_.value)
