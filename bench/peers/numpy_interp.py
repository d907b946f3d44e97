"""numpy.interp, which needs its samples sorted."""

import sys

import numpy as np

from files import read_queries, read_samples, write_values

points, values = read_samples(sys.argv[1])
queries = read_queries(sys.argv[2], points)
order = np.argsort(points[:, 0])
write_values(sys.argv[3], np.interp(queries[:, 0], points[order, 0], values[order]))
