"""One side of a preCICE coupling, which maps a field from one mesh to another at every step.

Usage: precice_map.py LIBRARY Source|Target, in a folder that bench/coupling.py has prepared.
The target prints the processor seconds of its initialisation, and of its quickest step.
"""

import ctypes
import sys
import time

import numpy as np


def main() -> None:
    precice = ctypes.CDLL(sys.argv[1])
    name = sys.argv[2].encode()
    is_source = name == b"Source"
    points = np.fromfile("points.bin" if is_source else "queries.bin").reshape(-1, 3)
    values = np.fromfile("values.bin") if is_source else np.empty(len(points))
    vertices = np.empty(len(points), np.intc)
    step = ctypes.c_double(1)

    precice.precicec_createParticipant(name, b"precice.xml", 0, 1)
    precice.precicec_setMeshVertices(name, len(points), points.ctypes, vertices.ctypes)
    start = time.process_time()
    precice.precicec_initialize()
    spans = [time.process_time() - start]
    while precice.precicec_isCouplingOngoing():
        if is_source:
            precice.precicec_writeData(name, b"Field", len(points), vertices.ctypes, values.ctypes)
        else:
            precice.precicec_readData(name, b"Field", len(points), vertices.ctypes, step,
                                      values.ctypes)
        start = time.process_time()
        precice.precicec_advance(step)
        spans.append(time.process_time() - start)
    precice.precicec_finalize()
    if not is_source:
        values.tofile("mapped.bin")
        print(spans[0], min(spans[1:-1]))  # The last step maps nothing.


if __name__ == "__main__":
    main()
