"""Random forests that bootstrap specimens, so that out-of-bag scores are unbiased."""

from typing import Any, ClassVar, override

import numpy as np

from baselines.base import Baseline, Classifier, Regressor
from baselines.metrics import encode_as_columns
from baselines.parallel import open_thread_pool
from sdp.constraints import BOOLEAN, POSITIVE_INTEGER, SEED, Constraints
from sdp.preprocessing.scale_factors import compute_deviations
from sdp.task import Task

# The minimum leaf size grows with the data set, so that the size of the forest is bounded.
_MAX_LEAF_COUNT = 2000


class BaseForest(Baseline):
    """scikit-learn's trees on bootstrap samples of specimens, stored as one table of nodes.

    Args:
        trees: Number of trees.
        random_cuts: Draw each candidate threshold at random, as extremely randomised trees do.
            That is several times faster than searching for the best threshold.
        random_state: Seed of the samples and the trees.

    Attributes:
        mean_: The mean of each channel.
        scale_: The standard deviation of each channel.
        roots_: The node index of each tree's root.
        children_: The left and the right child of each node. A leaf is its own child.
        channels_: The channel that each node tests.
        thresholds_: The threshold of each node.
        values_: The class fractions, or the mean target, of each node.
        depth_: The depth of the deepest tree.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "trees": [POSITIVE_INTEGER],
        "random_cuts": [BOOLEAN],
        "random_state": SEED,
    }
    _value_dtype: ClassVar[type]
    mean_: np.ndarray
    scale_: np.ndarray
    roots_: np.ndarray
    children_: np.ndarray
    channels_: np.ndarray
    thresholds_: np.ndarray
    values_: np.ndarray
    depth_: int

    def __init__(
        self, trees: int = 300, random_cuts: bool = True, random_state: int | None = 0
    ) -> None:
        self.trees = trees
        self.random_cuts = random_cuts
        self.random_state = random_state

    @override
    def _fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
        specimen_ids = np.unique(groups, return_inverse=True)[1]
        specimen_count = specimen_ids.max() + 1
        rng = np.random.default_rng(self.random_state)
        probabilities = np.full(specimen_count, 1 / specimen_count)
        row_counts = rng.multinomial(specimen_count, probabilities, self.trees)[:, specimen_ids]
        # Trees treat values closer than 1e-7 as equal, as most values of a derivative are.
        self.mean_ = X.mean(axis=0)
        self.scale_ = compute_deviations(X)
        X = np.asfortranarray(self._standardize_rows(X))

        def fit_tree(seed: int, weights: np.ndarray) -> Any:
            return self._build_tree(X, y, weights.astype(float), seed)

        with open_thread_pool() as pool:
            trees = list(pool.map(fit_tree, rng.integers(2**31, size=self.trees), row_counts))
        self._store_nodes(trees)

        is_out_of_bag = row_counts == 0
        totals = np.zeros_like(encode_as_columns(y, self.task))
        for leaves, rows in zip(self._find_leaves(X).T, is_out_of_bag, strict=True):
            totals[rows] += self.values_[leaves[rows]]
        tree_counts = is_out_of_bag.sum(axis=0)[:, None]
        means = totals / np.where(tree_counts, tree_counts, np.nan)
        self._set_cv_results(self._convert_to_scores(means), y)

    @override
    def _compute_scores(self, X: np.ndarray) -> np.ndarray:
        leaves_by_tree = self._find_leaves(self._standardize_rows(X)).T
        totals = sum(self.values_[leaves].astype(float) for leaves in leaves_by_tree)
        return self._convert_to_scores(np.asarray(totals) / len(self.roots_))

    def _build_tree(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, seed: int) -> Any:
        """Return the ``tree_`` that scikit-learn's decision tree would have.

        This calls its builder directly. On a few hundred rows the validation in ``fit`` takes
        longer than the fit, and holds the GIL.
        """
        from sklearn.tree import _criterion, _splitter, _tree

        is_regression = self.task == Task.REGRESSION
        channel_count = X.shape[1]
        class_counts = np.array([1 if is_regression else y.max() + 1], dtype=np.intp)
        criterion = _criterion.MSE(1, len(y)) if is_regression else _criterion.Gini(1, class_counts)
        tried_count = max(1, int(channel_count / 3 if is_regression else channel_count**0.5))
        leaf_size = max(1, len(y) // _MAX_LEAF_COUNT)
        splitter_class = _splitter.RandomSplitter if self.random_cuts else _splitter.BestSplitter
        # Seeding the default generator, a Mersenne Twister, takes as long as half a tree.
        rng = np.random.RandomState(np.random.PCG64(seed))
        splitter = splitter_class(criterion, tried_count, leaf_size, 0.0, rng, None)
        builder = _tree.DepthFirstTreeBuilder(splitter, 2 * leaf_size, leaf_size, 0.0, len(y), 0.0)
        category_counts = np.full(channel_count, -1, dtype=np.intp)
        tree = _tree.Tree(channel_count, class_counts, 1, category_counts)
        builder.build(tree, X, y.astype(float)[:, None], weights, None)
        return tree

    def _store_nodes(self, trees: list[Any]) -> None:
        node_counts = [tree.node_count for tree in trees]
        self.roots_ = np.cumsum([0, *node_counts[:-1]])
        children = np.vstack([np.c_[tree.children_left, tree.children_right] for tree in trees])
        node_ids = np.arange(len(children))[:, None]
        offsets = np.repeat(self.roots_, node_counts)[:, None]
        self.children_ = np.where(children < 0, node_ids, children + offsets).astype(np.int32)
        self.channels_ = np.concatenate([tree.feature for tree in trees], dtype=np.int32).clip(0)
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        self.values_ = np.vstack([tree.value[:, 0] for tree in trees], dtype=self._value_dtype)
        self.depth_ = max(tree.max_depth for tree in trees)

    def _standardize_rows(self, X: np.ndarray) -> np.ndarray:
        return ((X - self.mean_) / self.scale_).astype(np.float32)

    def _find_leaves(self, X: np.ndarray) -> np.ndarray:
        """Return the leaf index of each standardised row in each tree."""
        nodes = np.tile(self.roots_, (len(X), 1))
        for _ in range(self.depth_):
            values = np.take_along_axis(X, self.channels_[nodes], axis=1)
            nodes = self.children_[nodes, (values > self.thresholds_[nodes]).astype(int)]
        return nodes

    def _convert_to_scores(self, mean_values: np.ndarray) -> np.ndarray:
        return mean_values


class ForestClassifier(Classifier, BaseForest):
    """A random forest classifier that bootstraps specimens."""

    _value_dtype = np.float32

    @override
    def _convert_to_scores(self, mean_values: np.ndarray) -> np.ndarray:
        return np.log(mean_values + 1 / self.trees)


class ForestRegressor(Regressor, BaseForest):
    """A random forest regressor that bootstraps specimens."""

    # Targets may have a large offset.
    _value_dtype = np.float64
