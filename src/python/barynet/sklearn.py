"""barynet's two methods as scikit-learn estimators."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets

from . import _core, _files
from ._arrays import Array, column_names, numbers
from ._keywords import make_run, option_text
from ._model import Model

__all__ = ["Regressor", "SigmaPiClassifier"]


def _validated(estimator: Any, *data: Any, allow_nan: bool = False, **rules: Any) -> Any:
    """scikit-learn 1.6 renamed both the function and the rule."""
    finite = "allow-nan" if allow_nan else True
    if hasattr(validation, "validate_data"):
        return validation.validate_data(estimator, *data, ensure_all_finite=finite, **rules)
    return estimator._validate_data(*data, force_all_finite=finite, **rules)


def _given(estimator: Any) -> dict[str, Any]:
    return {name: value for name, value in estimator.get_params().items() if value is not None}


class Regressor(RegressorMixin, BaseEstimator):
    """`barynet.Model` for one or more targets.

    Each parameter is the option of that name, and None leaves it at its default. `options` is a
    dictionary of any others. After `fit`, `model_` is the `Model`.

    >>> from sklearn.model_selection import GridSearchCV
    >>> X = np.random.default_rng(0).random((400, 2))
    >>> search = GridSearchCV(Regressor(outside="extrapolate"), {"degree": [1, 3]})
    >>> search.fit(X, np.sin(3 * X[:, 0]) * X[:, 1]).best_params_
    {'degree': 3}
    """

    def __init__(self, *, degree: int | None = None, basis: str | None = None,
                 outside: str | None = None, scale: Any = None, channels: Any = None,
                 neighbours: int | None = None, covariance: str | None = None,
                 threads: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.degree = degree
        self.basis = basis
        self.outside = outside
        self.scale = scale
        self.channels = channels
        self.neighbours = neighbours
        self.covariance = covariance
        self.threads = threads
        self.options = options

    def fit(self, X: Any, y: Any) -> Regressor:
        X, y = _validated(self, X, y, multi_output=True, y_numeric=True)
        given = _given(self)
        others = given.pop("options", {})
        self.model_ = Model(X, y, **given, **others)
        return self

    def predict(self, X: Any) -> Array:
        validation.check_is_fitted(self)
        return self.model_(_validated(self, X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        return {"multioutput": True}


def _table(X: Any) -> Any:
    """Keeps numbers that stand beside text from becoming text, and makes pandas' NA into None."""
    if hasattr(X, "columns") and any(dtype.kind == "O" for dtype in X.dtypes):
        return X.astype(object).where(X.notna(), None)
    if isinstance(X, list) and np.asarray(X).dtype.kind == "U":
        return np.array(X, dtype=object)
    return X


def _cells(column: Array, as_text: bool | None) -> Array | list[str]:
    """A column's numbers, or else its texts. Unless `as_text` says which, any text decides."""
    if column.dtype.kind == "S":
        column = column.astype(str)
    if as_text is None:
        as_text = column.dtype.kind in "UO" and any(isinstance(cell, str) for cell in column)
    if as_text:
        return ["" if cell is None or cell != cell else str(cell) for cell in column]
    return numbers(column, "X")


class SigmaPiClassifier(ClassifierMixin, BaseEstimator):
    """A sigma-pi network, which learns sums of products of yes-or-no features in one pass.

    A column of `X` that holds any text is one of categories, and needs no encoding. NaN and None
    are missing cells. Each parameter is the option of ``barynet train --method sigma-pi`` of that
    name, and None leaves it at its default.

    >>> X = [["foul", 1.5], ["none", 2.5], ["none", 0.5], ["foul", 0.7]]
    >>> classifier = SigmaPiClassifier(network="neuron").fit(X, ["bad", "good", "good", "bad"])
    >>> classifier.predict([["none", 1.0]]).tolist()
    ['good']
    """

    def __init__(self, *, network: str | None = None, members: int | None = None,
                 products: int | None = None, length: int | None = None, width: int | None = None,
                 window: int | None = None, numbers: str | None = None,
                 thresholds: int | None = None, ring: str | int | None = None,
                 seed: int | None = None) -> None:
        self.network = network
        self.members = members
        self.products = products
        self.length = length
        self.width = width
        self.window = window
        self.numbers = numbers
        self.thresholds = thresholds
        self.ring = ring
        self.seed = seed

    def fit(self, X: Any, y: Any) -> SigmaPiClassifier:
        names = column_names(X)
        X, y = _validated(self, _table(X), y, dtype=None, allow_nan=True)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self._native = _core.SigmaPiModel(
            make_run(), names or [f"x{k + 1}" for k in range(X.shape[1])],
            [_cells(column, None) for column in X.T], [str(label) for label in self.classes_],
            labels.tolist(), {name: option_text(value) for name, value in _given(self).items()})
        return self

    def predict(self, X: Any) -> Array:
        validation.check_is_fitted(self)
        X = _validated(self, _table(X), dtype=None, allow_nan=True, reset=False)
        columns = [_cells(column, self._native.is_text(k)) for k, column in enumerate(X.T)]
        return self.classes_[self._native.predict(make_run(), columns).astype(np.intp)]

    def describe(self, neurons: int = 1) -> str:
        """The products of the first neurons in words, one to a line."""
        validation.check_is_fitted(self)
        return self._native.describe(neurons)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that ``barynet predict --model`` reads."""
        validation.check_is_fitted(self)
        self._native.save(os.fsencode(path))

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_native" in state:
            state["_native"] = _files.bytes_of(self._native.save)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_native" in state:
            self._native = _files.from_bytes(state["_native"], _core.SigmaPiModel.load)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        return {"allow_nan": True}
