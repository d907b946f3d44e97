"""For Spack. From a checkout: spack dev-build barynet@develop"""

from spack.package import depends_on, extends, license, variant, version, when
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Barynet(CMakePackage):
    """Scattered-data prediction with error bounds, in 1 to 1,000 dimensions."""

    has_code = False  # The source is the checkout.
    license("BSD-3-Clause")
    version("develop")

    variant("mpi", default=True, description="Build with MPI and PETSc, and build the program")
    variant("python", default=False, description="Build the Python package")

    for tool in "c", "cxx", "cmake@3.22:", "pkgconfig", "eigen@3.4:", "fast-float":
        depends_on(tool, type="build")
    for library in "boost+program_options", "fmt@9:", "highway@1:", "muparser", "utf8proc":
        depends_on(library)
    depends_on("zlib-api")

    with when("+mpi"):
        depends_on("mpi")
        depends_on("petsc@3.18:+mpi+double~complex")
        depends_on("hdf5@1.10.7:+mpi")
        depends_on("netcdf-c+mpi")
        depends_on("libgeotiff@1.6:+proj")
    with when("~mpi"):
        depends_on("hdf5@1.10.7:~mpi")
        depends_on("netcdf-c~mpi")
    with when("+python"):
        extends("python@3.10:")
        depends_on("py-pybind11@2.10:", type="build")
        depends_on("py-numpy@1.24:", type="run")

    def cmake_args(self) -> list[str]:
        arguments = [self.define_from_variant("BARYNET_MPI", "mpi"),
                     self.define_from_variant("BARYNET_PYTHON", "python"),
                     self.define("BARYNET_TESTS", False)]
        if self.spec.satisfies("+python"):
            folder = self.spec["python"].package.platlib
            arguments.append(self.define("BARYNET_SITE_PACKAGES", folder))
        return arguments
