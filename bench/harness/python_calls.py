"""The Python package's calls for the work of a command, as bench/library_calls.cpp has for C++."""

import time
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import scipy.sparse  # noqa: F401  (So that `weights` is not timed with this import)
import xarray

import barynet
from barynet.sklearn import SigmaPiClassifier

Work = Callable[[], object]


def read(path: str, dataset: str) -> np.ndarray:
    with h5py.File(path) as file:
        return np.asarray(file[dataset])


def regrid(samples: str, queries: str) -> None:
    with xarray.open_dataset(samples) as source, xarray.open_dataset(queries) as target:
        barynet.regrid(source, target)


def sigma_pi_work(points: np.ndarray, values: np.ndarray, queries: Any) -> Work:
    """Its classifier takes text for categories."""
    columns = points.astype(int).astype(str)
    if queries is None:
        return lambda: SigmaPiClassifier().fit(columns, values.ravel())
    classifier = SigmaPiClassifier().fit(columns, values.ravel())
    asked = queries.astype(int).astype(str)
    return lambda: classifier.predict(asked)


def work_of(command: str, given: dict[str, Any]) -> Work:
    if given["samples"].endswith(".nc"):
        return lambda: regrid(**given)
    path = given.pop("samples")
    points, values = read(path, "points"), read(path, "values")
    queries = read(given.pop("queries"), "points") if "queries" in given else None
    if "method" in given:
        return sigma_pi_work(points, values, queries)
    if "count" in given:
        given["count"] = int(given["count"])
    if command in ("validate", "tune", "suggest"):
        return lambda: getattr(barynet, command)(points, values, **given)
    if command == "train":
        return lambda: barynet.Model(points, values, **given)
    if "model" in given:
        model = barynet.Model(points, values)
        return lambda: model.predict(queries)
    extra = given.pop("write", None)
    if extra == "weights":
        return lambda: barynet.weights(points, queries, **given)
    return lambda: barynet.Model(points, values, **given).predict(
        queries, gradients=extra == "gradients", interval=extra == "interval")


def seconds(words: list[str]) -> float:
    """`words` are a command and its options. Reading is timed only for netCDF."""
    work = work_of(words[0], {name[2:]: value for name, value in zip(words[1::2], words[2::2])})
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
