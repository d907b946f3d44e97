"""A model is pickled as the bytes of its file, which later versions go on reading."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import TypeVar

Loaded = TypeVar("Loaded")


@contextlib.contextmanager
def _scratch_path() -> Iterator[bytes]:
    import tempfile  # It is slow to import, and few need it.
    with tempfile.TemporaryDirectory() as folder:
        yield os.fsencode(os.path.join(folder, "model.h5"))


def bytes_of(save: Callable[[bytes], object]) -> bytes:
    with _scratch_path() as path:
        save(path)
        with open(path, "rb") as file:
            return file.read()


def from_bytes(contents: bytes, load: Callable[[bytes], Loaded]) -> Loaded:
    with _scratch_path() as path:
        with open(path, "wb") as file:
            file.write(contents)
        return load(path)
