# The Python package without MPI. From the project's root:
#   rattler-build build -r cmake/packaging -c conda-forge
package:
  name: barynet
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  script: python -m pip install --no-deps --no-build-isolation .

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - cmake
    - ninja
    - pkg-config
  host:
    - python >=3.10
    - pip
    - scikit-build-core
    - pybind11
    - eigen
    - fast_float
    - fmt
    - hdf5 * nompi*
    - libboost-devel
    - libhwy
    - libnetcdf * nompi*
    - libutf8proc
    - muparser
    - zlib
  run:
    - python
    - numpy >=1.24

tests:
  - script:
      - python -c "import barynet; assert barynet.griddata([[0, 0], [1, 0], [0, 1]], [1, 2, 3], (0.25, 0.5)) == 2.25"

about:
  summary: Scattered-data prediction with error bounds, in 1 to 1,000 dimensions
  license: BSD-3-Clause
  license_file: LICENSE
