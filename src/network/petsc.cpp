#include "petsc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace barynet {

std::string requested_solver() {
  // The others need residuals or constraints, use no gradient, or add a penalty of their own.
  constexpr std::array<std::string_view, 16> suitable{
      TAONLS,  TAONTR,   TAONTL,   TAOBNLS,   TAOBNTR,   TAOBNTL,   TAOTRON, TAOGPCG,
      TAOLMVM, TAOBLMVM, TAOBQNLS, TAOBQNKLS, TAOBQNKTR, TAOBQNKTL, TAOCG,   TAOBNCG};
  std::array<char, 64> name{};
  PetscBool given = PETSC_FALSE;
  check(PetscOptionsGetString(nullptr, nullptr, "-tao_type", name.data(), name.size(), &given));
  if (given == PETSC_FALSE) return TAONLS;
  if (std::ranges::count(suitable, std::string_view(name.data())) > 0) return name.data();
  throw bad_input(fmt::format("-tao_type {} cannot minimise this loss: use one of {}", name.data(),
                              fmt::join(suitable, ", ")));
}

}  // namespace barynet
