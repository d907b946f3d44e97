"""The model: built once from samples, and then asked at any queries."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

import numpy as np

from . import _core, _files
from ._arrays import PLAIN, Array, Shape, ValueLayout, column_names, query_array, value_rows
from ._keywords import Problem, keywords_of, make_run, queries_by_name


class Prediction(NamedTuple):
    """What `Model.predict` returns. Each array begins with the queries' own axes."""

    values: Array
    #: 0 inside the samples' hull, 1 outside it, 2 where a coordinate is missing, and 3 in a hole.
    status: Array
    #: Times a bound on the target's second derivative, this bounds the error at degree 1.
    bound: Array
    #: Shaped like `values`, with a last axis over the inputs. None unless asked for.
    gradients: Array | None
    #: The half-width of each value's 90% interval. None unless asked for.
    interval: Array | None


class Model:
    """Predicts values at any points from scattered samples.

    Parameters
    ----------
    points : array of shape (p, d) or (p,), data frame, or tuple of one array for each input
    values : array of shape (p, ...), real or complex
        NaN or a mask marks a missing value, and that sample is then left out for that target.
    **options
        Any option of ``barynet train``, with underscores for dashes. The usual ones are `degree`
        (0 to 5), `outside` ("near", "project", "extrapolate" or "nan"), `scale` ("auto", "none",
        "standard" or a multiplier for each input), `basis` (such as "kriging"), and `channels` (a
        count, or their points). `sample_weights` and `groups` have an entry for each sample.
    threads : int, optional
        By default all the cores allowed, or one under an MPI launcher.
    comm : mpi4py communicator, optional
        Each rank then gives its own samples and queries, and all ranks make every call.
    progress : True or function of (phase, done, total), optional
        True prints notes and progress on standard error.

    Examples
    --------
    >>> import numpy as np, barynet
    >>> points = np.random.default_rng(0).random((2000, 2))
    >>> model = barynet.Model(points, points[:, 0] ** 2 + points[:, 1], degree=2)
    >>> model([[0.5, 0.5], [0.2, 0.6]]).round(6)
    array([0.75, 0.64])
    >>> model(*np.mgrid[0:1:30j, 0:1:20j]).shape
    (30, 20)
    """

    #: What the library remarked on, such as merged points and the scale that it chose.
    notes: list[str]

    def __init__(self, points: Any, values: Any, **options: Any) -> None:
        problem = Problem(points, values, options)
        self._native = _core.Model(problem.run, problem.samples, problem.options)
        self._dimension = self._native.dimension()
        self._point_shape: Shape | None = problem.point_shape
        self._layout = problem.layout
        self._inputs, self._targets = problem.inputs, problem.targets
        self._run_keywords = problem.run_keywords
        self.notes = problem.notes

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that would build this model again, with the scale as it was settled."""
        return keywords_of(self._native.options(), ("degree", "outside", "scale"))

    def _array(self, queries: tuple[Any, ...]) -> Array:
        if self._inputs and len(queries) == 1:
            queries = (queries_by_name(queries[0], self._inputs),)
        return query_array(queries, self._dimension)

    def __call__(self, *queries: Any) -> Any:
        """The values at queries of shape (..., d), or at one array for each input.

        A single point gives a single value. A data frame's columns are matched by name.
        """
        array = self._array(queries)
        values = self._native.values(array)
        if self._layout != PLAIN:
            values = self._layout.restore(values, array.shape[:-1])
        return values if values.ndim else values[()]

    def predict(self, queries: Any, gradients: bool = False, interval: bool = False) -> Prediction:
        """The values with their status and error bound, and gradients or intervals if asked.

        >>> model = Model([[0, 0], [1, 0], [0, 1]], [1.0, 2.0, 3.0])
        >>> result = model.predict([[0.25, 0.25], [1, 1]], gradients=True)
        >>> result.status.tolist(), result.gradients[0].round(9).tolist()
        ([0, 1], [1.0, 2.0])
        """
        array = self._array((queries,))
        shape = array.shape[:-1]
        values, status, bound, slopes, widths = self._native.results(
            array, bool(gradients), bool(interval))
        restore = self._layout.restore
        if gradients:
            by_input = slopes.reshape(*values.shape, self._dimension).swapaxes(1, 2)
            slopes = np.moveaxis(restore(by_input, (*shape, self._dimension)), len(shape), -1)
        return Prediction(restore(values, shape), status.reshape(shape), bound.reshape(shape),
                          slopes if gradients else None,
                          restore(widths, shape) if interval else None)

    def set_values(self, values: Any) -> None:
        """Replaces the values at the same points, keeping their index and their scale.

        >>> model = Model([0.0, 1.0], [0.0, 10.0])
        >>> model.set_values([[1.0, 0.0], [3.0, 4.0]])
        >>> model(0.5)
        array([2., 2.])
        """
        rows, layout = value_rows(values, self._point_shape)
        self._native.set_values(rows)
        if column_names(values) or layout != self._layout:
            self._targets = column_names(values)
        self._layout = layout

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Writes the HDF5 file that ``barynet predict --model`` and `Model.load` read.

        Only `overwrite` lets it replace a file that is not a barynet model. The file holds each
        sample's value as one row, with a complex number as two columns.

        >>> import os, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     Model([0.0, 1.0], [0.0, 10.0]).save(os.path.join(folder, "line.h5"))
        ...     print(Model.load(os.path.join(folder, "line.h5"))(0.25))
        2.5
        """
        targets = [] if self._layout.is_complex else self._targets
        self._native.save(os.fsencode(path), self._inputs, targets, bool(overwrite))

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, threads: int | None = None, comm: Any = None,
             progress: Any = None) -> Model:
        """Reads a file of `Model.save` or of ``barynet train``."""
        model = cls.__new__(cls)
        model._load(os.fsencode(path), dict(threads=threads, comm=comm, progress=progress))
        return model

    def _load(self, path: bytes, run_keywords: dict[str, Any]) -> None:
        self.notes = []
        self._run_keywords = run_keywords
        run = make_run(**run_keywords, notes=self.notes)
        self._native, self._inputs, self._targets = _core.Model.load(run, path)
        self._dimension = self._native.dimension()
        self._point_shape = None
        targets = self._native.targets()
        self._layout = ValueLayout(() if targets == 1 else (targets,), False)

    def __getstate__(self) -> dict[str, Any]:
        if self._run_keywords.get("comm") is not None:
            raise TypeError("a model that is spread over ranks cannot be pickled: use save")
        kept = {name: value for name, value in vars(self).items() if name != "_native"}
        kept["_run_keywords"] = {"threads": self._run_keywords.get("threads")}
        contents = _files.bytes_of(lambda path: self._native.save(path, [], [], False))
        return {"file": contents, "attributes": kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        kept = state["attributes"]
        _files.from_bytes(state["file"], lambda path: self._load(path, kept["_run_keywords"]))
        vars(self).update(kept)

    def __repr__(self) -> str:
        return (f"<barynet.Model: inputs {self._dimension}, targets {self._native.targets()}, "
                f"degree {self.options['degree']}>")
