// Lets a processor with AVX-512 test the AVX2 kernels too.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdlib>

namespace {

class WithoutAvx512 : public testing::Environment {
  void SetUp() override {
    if (std::getenv("BARYNET_TEST_WITHOUT_AVX512") != nullptr) hwy::DisableTargets(HWY_AVX3);
  }
};

[[maybe_unused]] const auto* const environment =
    testing::AddGlobalTestEnvironment(new WithoutAvx512);

}  // namespace
