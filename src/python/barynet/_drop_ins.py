"""SciPy's three names for scattered interpolation, with its signatures, shapes and defaults."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from . import _core
from ._arrays import PLAIN, Array, numbers, point_rows, stacked, value_rows
from ._keywords import ABSENT, Options, make_run, option_text


def _unmasked(data: Any, what: str) -> Any:
    """SciPy reads what lies under a mask. That is seldom meant, so it gets a warning here."""
    if isinstance(data, tuple):
        return tuple(_unmasked(part, what) for part in data)
    if not isinstance(data, np.ndarray) or not hasattr(data, "mask"):
        return data
    if np.ma.is_masked(data):
        warnings.warn(f"the mask of the {what} is ignored, as in SciPy; barynet.Model leaves "
                      "masked samples out", stacklevel=3)
    return np.asarray(data)


class _Interpolator:
    """Points, and the rule that scales them."""

    def __init__(self, points: Any, rescale: bool) -> None:
        if hasattr(points, "simplices"):
            if rescale:
                raise ValueError("Rescaling is not supported when passing a Delaunay "
                                 "triangulation as ``points``.")
            points = points.points
        self.points, shape = point_rows(_unmasked(points, "points"))
        if len(shape) != 1 or shape == (0,):
            raise ValueError("points: expected one or more rows of coordinates, not the shape "
                             f"{(*shape, self.points.shape[1])}")
        if not np.isfinite(self.points).all():
            raise ValueError("points: each coordinate must be finite")
        self._dimension = self.points.shape[1]
        self._multipliers = np.ones(self._dimension)
        if rescale:
            spans = np.ptp(self.points, axis=0)
            self._multipliers /= np.where(spans > 0, spans, 1)

    def _model(self, columns: Array, degree: int, outside: str) -> _core.Model:
        options = dict(basis="delaunay", degree=str(degree), outside=outside, sphere="none",
                       scale=option_text(self._multipliers.tolist()))
        samples = [self.points, columns, ABSENT, ABSENT, ABSENT]
        return _core.Model(make_run(), samples, Options(options))

    def _array(self, arguments: tuple[Any, ...]) -> Array:
        given = arguments[0] if len(arguments) == 1 else arguments
        if isinstance(given, tuple):
            array = stacked(given, "xi")
        else:
            array = numbers(given, "xi")
            if array.ndim == 1 and array.size % self._dimension == 0:
                array = array.reshape(-1, self._dimension)
        shape = array.shape
        if not shape or shape[-1] != self._dimension:
            raise ValueError(f"each point of xi needs {self._dimension} coordinates, as the "
                             f"samples have, but xi has the shape {shape}")
        return array

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items()
                if not isinstance(value, _core.Model)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._build()

    def _build(self) -> None:
        raise NotImplementedError


class LinearNDInterpolator(_Interpolator):
    """Linear interpolation on Delaunay simplices, in any dimension, without triangulating.

    Parameters
    ----------
    points : array of shape (p, d), tuple of one array for each input, or scipy.spatial.Delaunay
    values : array of shape (p, ...), real or complex
        A NaN spreads over the simplices that touch it.
    fill_value : number
        For queries outside the points' hull.
    rescale : bool
        Whether to divide each input by its range first.

    Examples
    --------
    >>> plane = LinearNDInterpolator([[0, 0], [1, 0], [0, 1]], [1.0, 2.0, 3.0])
    >>> plane([0.25, 1.0], 0.5)
    array([2.25,  nan])
    """

    _degree = 1

    def __init__(self, points: Any, values: Any, fill_value: Any = np.nan,
                 rescale: bool = False) -> None:
        super().__init__(points, rescale)
        self._columns, self._layout = value_rows(_unmasked(values, "values"), (len(self.points),))
        self._fill_value = fill_value
        self._build()

    def _build(self) -> None:
        columns = self._columns
        self.fill_value = self._fill_value
        self._spread: _core.Model | None = None
        is_finite = np.isfinite(columns)
        if not is_finite.all():
            # The library would leave these samples out. Marks on them show how far they spread.
            marks = np.hstack([~(columns < np.inf), ~(columns > -np.inf)])
            self._spread = self._model(marks.astype(np.float64), 1, "nan")
            # Patches reach beyond the simplex, so they do leave them out.
            leaves_out = is_finite.any(axis=0) & (self._degree > 1)
            columns = np.where(is_finite, columns, np.where(leaves_out, np.nan, 0))
        self._surface = self._model(columns, self._degree, "nan")

    @property
    def values(self) -> Array:
        """A row for each point. Assign to this to interpolate another field."""
        rows = self._layout.restore(self._columns, (len(self.points),))
        rows = rows.reshape(len(self.points), -1)
        rows.flags.writeable = False  # The library has its own copy, which would not change.
        return rows

    @values.setter
    def values(self, values: Any) -> None:
        columns, layout = value_rows(_unmasked(values, "values"), (len(self.points),))
        if np.prod(layout.shape) == np.prod(self._layout.shape):
            layout = layout._replace(shape=self._layout.shape)
        self._columns, self._layout = columns, layout
        self._build()

    @property
    def fill_value(self) -> Any:
        return self._fill_value

    @fill_value.setter
    def fill_value(self, fill_value: Any) -> None:
        self._fill_value = complex(fill_value) if self._layout.is_complex else float(fill_value)
        self._fill = value_rows(np.full((1, *self._layout.shape), self._fill_value), None)[0][0]

    def __call__(self, *args: Any) -> Array:
        """The values at points of shape (..., d), or at one array for each input."""
        array = self._array(args)
        if self._spread is None:
            found = self._surface.filled_values(array, self._fill)
            return found if self._layout == PLAIN else self._layout.restore(found, array.shape[:-1])
        rows = array.reshape(-1, self._dimension)
        found = self._surface.values(rows).reshape(len(rows), len(self._fill))
        marks = self._spread.values(rows)
        rises, falls = np.hsplit(np.abs(marks) > 0, 2)
        found[rises], found[falls], found[rises & falls] = np.inf, -np.inf, np.nan
        found[np.isnan(marks[:, 0])] = self._fill
        return self._layout.restore(found, array.shape[:-1])


class _SmoothInterpolator(LinearNDInterpolator):
    _degree = 3


class NearestNDInterpolator(_Interpolator):
    """The value of the nearest point, in any dimension.

    Parameters
    ----------
    x : array of shape (p, d), or tuple of one array for each input
    y : array of shape (p, ...), of any type
    rescale : bool
        Whether to divide each input by its range first.
    tree_options : dict, optional
        Of these only `boxsize` changes a result, and it hands the search to SciPy.

    Examples
    --------
    >>> NearestNDInterpolator([[0, 0], [1, 0]], ["land", "sea"])([[0.9, 5.0]])
    array(['sea'], dtype='<U4')
    """

    def __init__(self, x: Any, y: Any, rescale: bool = False,
                 tree_options: dict[str, Any] | None = None) -> None:
        super().__init__(x, rescale)
        self.values = np.asarray(_unmasked(y, "values"))
        if self.values.shape[:1] != self.points.shape[:1]:
            raise ValueError(f"there are {len(self.points)} points, but the values have the shape "
                             f"{self.values.shape}")
        self._tree_options = dict(tree_options or {})
        self._build()

    def _build(self) -> None:
        self._search = self._model(np.zeros((len(self.points), 1)), 0, "near")

    def __call__(self, *args: Any, distance_upper_bound: float = np.inf, p: float = 2,
                 eps: float = 0, workers: int = 1) -> Array:
        """The values at points of shape (..., d), or at one array for each input.

        A point with no sample nearer than `distance_upper_bound` gets NaN. A norm `p` other than 2
        hands the search to SciPy. `eps` and `workers` have no effect, since the search is exact
        and uses every core.
        """
        array = self._array(args)
        rows, shape = array.reshape(-1, self._dimension), array.shape[:-1]
        if not np.isfinite(rows).all():
            raise ValueError("xi: each coordinate must be finite")
        scale = self._multipliers
        if p != 2 or self._tree_options.get("boxsize") is not None:
            from scipy.spatial import KDTree
            tree = KDTree(self.points * scale, **self._tree_options)
            distances, nearest = tree.query(rows * scale, p=p)
        else:
            # Repeats of a point share its weight, and any of them will do.
            _, samples, starts = self._search.weights(rows)
            nearest, distances = samples[starts[:-1]], None
        found = self.values[nearest]
        if distance_upper_bound != np.inf:
            if distances is None:
                distances = np.linalg.norm((rows - self.points[nearest]) * scale, axis=1)
            found = found.astype(np.result_type(found, np.float64))
            found[distances >= distance_upper_bound] = np.nan
        return found.reshape(shape + self.values.shape[1:])


def griddata(points: Any, values: Any, xi: Any, method: str = "linear", fill_value: Any = np.nan,
             rescale: bool = False) -> Array:
    """Interpolates scattered values at the points `xi`.

    Parameters
    ----------
    points, values, fill_value, rescale
        As for `LinearNDInterpolator`.
    xi : array of shape (..., d), or tuple of one array for each input
    method : "linear", "nearest" or "cubic"
        "cubic" is barynet's surface of degree 3, in any dimension. Its values are not those of
        SciPy's Clough-Tocher scheme.

    Examples
    --------
    >>> points = np.random.default_rng(0).random((1000, 2))
    >>> x, y = np.mgrid[0.2:0.8:3j, 0.2:0.8:2j]
    >>> griddata(points, points[:, 0] * points[:, 1], (x, y), method="cubic").round(6)
    array([[0.04, 0.16],
           [0.1 , 0.4 ],
           [0.16, 0.64]])
    """
    interpolator: LinearNDInterpolator | NearestNDInterpolator
    if method == "nearest":
        interpolator = NearestNDInterpolator(points, values, rescale)
    elif method in ("linear", "cubic"):
        kind = LinearNDInterpolator if method == "linear" else _SmoothInterpolator
        interpolator = kind(points, values, fill_value, rescale)
    else:
        raise ValueError(f"method: expected 'linear', 'nearest' or 'cubic', not {method!r}")
    # On a line every entry of xi is a point, whatever its shape.
    on_a_line = interpolator.points.shape[1] == 1 and not isinstance(xi, tuple)
    return interpolator((xi,) if on_a_line else xi)
