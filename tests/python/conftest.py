"""What the package's tests share. ctest sets PYTHONPATH, and with MPI also BARYNET and MPIEXEC."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture
def run_python():
    """Runs code in a new interpreter, and returns its finished process."""
    def run(code, launcher=(), **variables):
        done = subprocess.run([*launcher, sys.executable, "-c", textwrap.dedent(code)], text=True,
                              capture_output=True, timeout=200, env=os.environ | variables)
        assert done.returncode == 0, done.stderr
        return done
    return run


@pytest.fixture
def program(tmp_path):
    """Runs the barynet program in the test's folder, and returns its standard output."""
    if "BARYNET" not in os.environ:
        pytest.skip("BARYNET does not name the program")
    return lambda words: subprocess.run([os.environ["BARYNET"], *words.split()], cwd=tmp_path,
                                        check=True, text=True, stdout=subprocess.PIPE).stdout
