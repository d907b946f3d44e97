"""What a suite declares: inputs, a barynet command, and the targets that it should meet."""

from dataclasses import dataclass
from typing import Sequence

from .data import Data
from .peers import Peer


@dataclass(frozen=True)
class Against:
    """A peer to run on the same inputs. One without a speed target runs under --all-peers."""

    peer: Peer
    speed: float | None = None  # barynet is at least this many times faster,
    aim: float | None = None  # and we would like this.
    memory: float | None = None  # The peer's peak memory is at least this many times ours.
    tolerance: float | None = 1e-9  # Of the values' range; None if the peer's method differs.
    with_start_up: bool = False  # Whether barynet's time on a tiny input is added to the peer's.


@dataclass(frozen=True)
class Within:
    """barynet takes at most `factor` times as long as on another case."""

    factor: float
    case: "Case"


@dataclass(frozen=True)
class Case:
    name: str
    data: Data
    against: Sequence[Against] = ()
    within: Within | None = None
    seconds: float | None = None  # An absolute limit.
    options: Sequence[str] = ()
    # Formatted with the files' paths; {queries} brings its own --queries or --grid, and
    # {points} is the queries' file alone.
    command: str = "predict --samples {samples} {queries} --output {output}"


START_UP = Case("small-hdf5", Data(2, 100, 100), seconds=0.15)
