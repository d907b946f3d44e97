"""Runs the given files of SciPy's tests with barynet's three names in place of SciPy's."""

import sys

import pytest
import scipy.interpolate

import barynet

NAMES = {"griddata", "LinearNDInterpolator", "NearestNDInterpolator"}

for module in list(sys.modules.values()):
    if getattr(module, "__name__", "").startswith(scipy.interpolate.__name__):
        for name in NAMES & set(vars(module)):
            setattr(module, name, getattr(barynet, name))
assert scipy.interpolate.griddata is barynet.griddata

sys.exit(pytest.main(["-q", "-rfE", "--tb=short", "-p", "no:cacheprovider", *sys.argv[1:],
                      "-k", "not CloughTocher and not EstimateGradients"]))
