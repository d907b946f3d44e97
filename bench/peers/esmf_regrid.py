"""ESMF's regridding from triangles on the sphere to a longitude-latitude grid.

Usage: esmf_regrid.py BILINEAR|PATCH, in a folder that bench/sphere.py has prepared. It prints the
processor seconds for the weights and their product, which leave out making the mesh and the grid.
"""

import sys
import time

import esmpy
import numpy as np


def main() -> None:
    given = np.load("mesh.npz")
    points, triangles = given["points"], given["triangles"]
    mesh = esmpy.Mesh(parametric_dim=2, spatial_dim=2, coord_sys=esmpy.CoordSys.SPH_DEG)
    mesh.add_nodes(len(points), 1 + np.arange(len(points)), points.ravel(), np.zeros(len(points)))
    mesh.add_elements(len(triangles), 1 + np.arange(len(triangles)),
                      np.full(len(triangles), esmpy.MeshElemType.TRI), triangles.ravel())
    lon, lat = np.meshgrid(given["lon"], given["lat"], indexing="ij")
    grid = esmpy.Grid(np.array(lon.shape), num_peri_dims=1, staggerloc=esmpy.StaggerLoc.CENTER)
    grid.get_coords(0)[...], grid.get_coords(1)[...] = lon, lat
    source, target = esmpy.Field(mesh, meshloc=esmpy.MeshLoc.NODE), esmpy.Field(grid)
    source.data[...], target.data[...] = given["values"], np.nan

    start = time.process_time()
    regrid = esmpy.Regrid(source, target, regrid_method=esmpy.RegridMethod[sys.argv[1]],
                          unmapped_action=esmpy.UnmappedAction.IGNORE)
    regrid(source, target, zero_region=esmpy.Region.SELECT)
    print(time.process_time() - start)
    np.save("mapped.npy", target.data)


if __name__ == "__main__":
    main()
