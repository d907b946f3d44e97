"""Scattered-data prediction with error bounds, in 1 to 1,000 dimensions.

`griddata`, `LinearNDInterpolator` and `NearestNDInterpolator` replace SciPy's. `Model` adds higher
degrees, gradients, intervals and saved files, `regrid` serves xarray, and `barynet.sklearn` has
two estimators.

>>> import barynet
>>> model = barynet.Model([[0, 0], [1, 0], [0, 1]], [1.0, 2.0, 3.0])
>>> print(model([0.25, 0.5]))
2.25
"""

import importlib
from types import ModuleType

from . import _core
from ._drop_ins import LinearNDInterpolator, NearestNDInterpolator, griddata
from ._model import Model, Prediction
from ._regrid import regrid
from ._studies import Validation, suggest, tune, validate, weights

__all__ = ["LinearNDInterpolator", "Model", "NearestNDInterpolator", "Prediction", "Validation",
           "griddata", "regrid", "suggest", "tune", "validate", "weights", "with_mpi"]
__version__ = _core.version

#: Whether this build has MPI and PETSc, which `comm` and `channels` need.
with_mpi = _core.with_mpi


def __getattr__(name: str) -> ModuleType:
    # scikit-learn is optional, and slow to import.
    if name == "sklearn":
        return importlib.import_module(".sklearn", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
