"""What the tests of maps share."""

import netCDF4
import numpy as np
import xarray

from support import ProgramTest

EAST, NORTH = dict(units="degrees_east"), dict(units="degrees_north")


def plane(x, y):
    return 3 + 2 * x - 5 * y


class MapTest(ProgramTest):
    def save_netcdf(self, path, unlimited="", **variables):
        """Each variable is (axes, values) or (axes, values, attributes)."""
        with netCDF4.Dataset(self.folder / path, "w") as file:
            for key, (axes, values, *more) in variables.items():
                values, attributes = np.asarray(values), dict(*more)
                for axis, length in zip(axes.split(), values.shape):
                    if axis not in file.dimensions:
                        file.createDimension(axis, None if axis == unlimited else length)
                kind = str if values.dtype.kind == "U" else values.dtype
                variable = file.createVariable(key, kind, axes.split())
                variable.set_auto_maskandscale(False)
                variable.setncatts(attributes)
                variable[...] = values.astype(object) if kind is str else values

    def map(self, name="m.nc"):
        return xarray.load_dataset(self.folder / name, decode_times=False)

    def save_survey(self, header="x,y,z", box=((10, 14), (20, 23))):
        """Writes s.csv: a plane on the box, corners included."""
        (west, east), (south, north) = box
        x = np.append(self.random.uniform(west, east, 60), [west, west, east, east])
        y = np.append(self.random.uniform(south, north, 60), [south, north, south, north])
        self.save_csv("s.csv", header, x, y, plane(x, y))
