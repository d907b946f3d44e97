"""The keywords that `Model` and the studies share, sorted into what the library takes."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, column_names, numbers, point_rows, query_array, value_rows

_DEFAULTS = _core.default_options()
_RUN_KEYWORDS = ["threads", "comm", "progress"]
_KEYWORDS = {*(name.replace("-", "_") for name in _DEFAULTS), "sample_weights", "groups",
             *_RUN_KEYWORDS}
ABSENT = np.empty((0, 0))


class Options(NamedTuple):
    """Options as text, and what is known of the columns that they refer to."""

    texts: dict[str, str]
    inputs: list[str] = []
    targets: list[str] = []
    #: Whether the points are the nodes of a grid, which may be curvilinear.
    is_grid: bool = False
    #: The inputs whose units are degrees east and north, if any.
    east: str = ""
    north: str = ""


def option_text(value: Any) -> str:
    """An option's value as it would be typed on the command line."""
    if isinstance(value, dict):
        return ",".join(f"{name}={option_text(item)}" for name, item in value.items())
    if isinstance(value, str) or not np.iterable(value):
        # A narrow NumPy float prints short, and would then read back as another double.
        return repr(float(value)) if isinstance(value, np.floating) else str(value)
    return ",".join(option_text(item) for item in value)


def _typed(text: str) -> Any:
    if text.isdigit():
        return int(text)
    try:
        parts = [float(part) for part in text.split(",")]
    except ValueError:
        return text
    return text if text == "nan" else parts if len(parts) > 1 else parts[0]


def keywords_of(texts: dict[str, str], always: tuple[str, ...]) -> dict[str, Any]:
    """The options that `always` names or that are not at their defaults, as Python's types."""
    return {name.replace("-", "_"): _typed(text) for name, text in texts.items()
            if name in always or text != _DEFAULTS[name]}


def _print_progress(phase: str, done: int, total: int) -> None:
    print(f"barynet: {phase} {100 * done // max(total, 1)}%  ", end="\r", file=sys.stderr)


def make_run(threads: int | None = None, comm: Any = None, progress: Any = None,
             notes: list[str] | None = None) -> _core.Run:
    if threads is not None:
        if not hasattr(threads, "__index__"):
            raise TypeError(f"threads: expected a whole number, not {threads!r}")
        if not 1 <= operator.index(threads) <= 4096:
            raise ValueError(f"threads: expected 1 to 4096, not {threads}")
    if comm is not None and not hasattr(comm, "Create_intercomm"):
        raise TypeError(f"comm: expected an mpi4py intracommunicator, not {type(comm).__name__}")
    if progress and progress is not True and not callable(progress):
        raise TypeError("progress: expected True, or a function of (phase, done, total)")
    prints = progress is True and (comm is None or comm.rank == 0)

    def note(message: str) -> None:
        if notes is not None and message not in notes:
            notes.append(message)
        if prints:
            print(f"barynet: {message}", file=sys.stderr)

    show: Callable[[str, int, int], object] | None = _print_progress if prints else None
    return _core.Run(None if comm is None else comm.py2f(), threads,
                     progress if callable(progress) else show, note)


def _group_labels(groups: Any) -> Array:
    """Numbers stand for themselves, and a text for a number that is the same on every rank."""
    if np.asarray(groups).dtype.kind not in "OUS":
        return numbers(groups, "groups")
    import hashlib
    names, places = np.unique(np.asarray(groups).astype(str), return_inverse=True)
    digests = [hashlib.blake2b(name.encode(), digest_size=6).digest() for name in names]
    return np.array([float(int.from_bytes(digest, "big")) for digest in digests])[places]


def queries_by_name(queries: Any, inputs: list[str]) -> Any:
    """A data frame's columns in the samples' order, if the samples had names."""
    if not inputs or getattr(queries, "ndim", 0) != 2 or not column_names(queries):
        return queries
    lacking = [name for name in inputs if name not in queries.columns]
    if not lacking:
        return queries[inputs]
    if inputs == [f"x{k + 1}" for k in range(len(inputs))]:  # A file's names for nameless inputs
        return queries
    raise ValueError(f"the queries have no column {lacking[0]!r}; to match the columns by "
                     "position, pass their to_numpy()")


def _sphere_names(sphere: Any, inputs: list[str]) -> Any:
    """Puts names in the place of columns' numbers."""
    if sphere is None or isinstance(sphere, str):
        return "none" if sphere is None else sphere
    if np.ndim(sphere) != 1 or len(sphere) != 2:
        raise TypeError("sphere: expected 'auto', None, or the names or numbers of two columns, "
                        f"the longitude's first, not {sphere!r}")
    for column in sphere:
        if not isinstance(column, str) and not (hasattr(column, "__index__")
                                                and -len(inputs) <= column < len(inputs)):
            raise ValueError(f"sphere: the points' columns run from 0 to {len(inputs) - 1}, so "
                             f"none is {column!r}")
    return [column if isinstance(column, str) else inputs[column] for column in sphere]


def option_texts(keywords: dict[str, Any], inputs: list[str], dimension: int) -> dict[str, str]:
    """None leaves an option at its default, but for `sphere` it means that there is none."""
    texts = {name: option_text(value) for name, value in keywords.items() if value is not None}
    if "sphere" in keywords:
        names = inputs or [f"x{k + 1}" for k in range(dimension)]
        texts["sphere"] = option_text(_sphere_names(keywords["sphere"], names))
    return texts


class Problem:
    """The samples and keywords of one call."""

    def __init__(self, points: Any, values: Any, keywords: dict[str, Any], **facts: Any) -> None:
        """`facts` are members of `Options` that the arrays themselves do not tell."""
        if unknown := keywords.keys() - _KEYWORDS:
            raise TypeError(f"unknown option {min(unknown)!r}; the options are "
                            + ", ".join(sorted(_KEYWORDS)))
        given = {name: value for name, value in keywords.items()
                 if value is not None or name == "sphere"}

        self.notes: list[str] = []
        self.run_keywords = {name: given.pop(name) for name in _RUN_KEYWORDS if name in given}
        self.run = make_run(**self.run_keywords, notes=self.notes)
        self.inputs: list[str] = facts.pop("inputs", column_names(points))
        self.targets: list[str] = facts.pop("targets", column_names(values))
        self.points, self.point_shape = point_rows(points)
        rows, self.layout = value_rows(values, self.point_shape)

        weights = self.channels = groups = ABSENT
        if "sample_weights" in given:
            weights = numbers(given.pop("sample_weights"), "sample_weights").reshape(-1, 1)
        if "groups" in given:
            groups = _group_labels(given.pop("groups")).reshape(-1, 1)
        if not np.isscalar(given.get("channels", 0)):
            self.channels = self.query_rows(given.pop("channels"))
        self.samples = [self.points, rows, weights, self.channels, groups]
        self.options = Options(option_texts(given, self.inputs, self.points.shape[1]), self.inputs,
                               [] if self.layout.is_complex else self.targets, **facts)

    def query_rows(self, queries: Any) -> Array:
        dimension = self.points.shape[1]
        array = query_array((queries_by_name(queries, self.inputs),), dimension)
        return array.reshape(-1, dimension)
