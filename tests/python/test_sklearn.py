import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

from barynet.sklearn import Regressor, SigmaPiClassifier


@pytest.mark.parametrize("estimator", [Regressor(), Regressor(degree=2), SigmaPiClassifier()],
                         ids=repr)
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator)


@pytest.fixture
def table():
    """Every combination of two categories and a number, with a rule for its label."""
    rows = itertools.product(["red", "green", None], ["round", "square"], [0.5, 1.5, 2.5, np.nan])
    cells = pd.DataFrame(list(rows), columns=["colour", "shape", "mass"])
    labels = np.where((cells.colour == "red") ^ (cells.mass > 1), "ripe", "raw")
    return cells.astype({"colour": "string", "shape": "category"}), labels


def test_categories_numbers_and_gaps_need_no_encoding(table):
    cells, labels = table
    classifier = SigmaPiClassifier(network="neuron").fit(cells, labels)
    assert_array_equal(pickle.loads(pickle.dumps(classifier)).predict(cells), labels)
    assert "colour" in classifier.describe()
    with pytest.raises(ValueError, match="members"):
        SigmaPiClassifier(members=0).fit(cells, labels)


def test_the_program_reads_a_saved_classifier(table, program, tmp_path):
    cells, labels = table
    SigmaPiClassifier(network="neuron").fit(cells, labels).save(tmp_path / "model.h5")
    cells.to_csv(tmp_path / "q.csv", index=False)
    program("predict --model model.h5 --queries q.csv --output r.csv")
    assert_array_equal(pd.read_csv(tmp_path / "r.csv")["class"], labels)
