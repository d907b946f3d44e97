#pragma once

// What the kriging kernels need before Highway compiles them for each target.

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "barynet/core/threads.hpp"
#include "barynet/geometry/dimension.hpp"
#include "barynet/geometry/sample_index.hpp"
#include "kriging/covariance.hpp"
#include "monomials.hpp"
