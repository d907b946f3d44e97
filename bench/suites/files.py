"""Start-up time, and CSV in and out."""

from harness.case import START_UP, Against, Case, Within
from harness.data import Data
from harness.peers import PANDAS_SCIPY

from .uniform import MILLION, UNIFORM

CASES = [
    START_UP,
    Case("small-csv", Data(2, 100, 100, suffix=".csv"), seconds=0.15),
    Case("csv-2d", Data(2, MILLION, MILLION, suffix=".csv"), [Against(PANDAS_SCIPY, speed=15)],
         Within(3, UNIFORM[2])),
]
