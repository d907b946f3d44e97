#include "petsc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "barynet/fit/solver_options.hpp"

namespace barynet {

std::vector<PetscOption> petsc_options() {
  char* text = nullptr;
  check(PetscOptionsGetAll(nullptr, &text));
  std::istringstream words(text);
  check(PetscFree(text));
  std::vector<PetscOption> options;
  for (std::string word; words >> word;) {
    PetscBool is_name = PETSC_FALSE;
    check(PetscOptionsValidKey(word.c_str(), &is_name));
    if (is_name == PETSC_TRUE || options.empty()) {
      options.push_back({word, ""});
    } else {
      options.back().value += (options.back().value.empty() ? "" : " ") + word;
    }
  }
  return options;
}

SolverScope::SolverScope() {
  PetscBool started = PETSC_FALSE;
  check(PetscInitialized(&started));
  if (started == PETSC_FALSE) {
    throw failure("PETSc is not running: call PetscInitialize before building a model");
  }
  PetscBool given = PETSC_FALSE;
  check(PetscOptionsGetBool(nullptr, nullptr, unprefixed_option, &given, nullptr));
  if (given == PETSC_TRUE) return;
  check(PetscOptionsCreate(own_.out()));
  for (const auto& [name, value] : petsc_options()) {
    if (!name.starts_with(solver_prefix)) continue;
    check(PetscOptionsHasName(nullptr, nullptr, name.c_str(), &given));  // For -options_left
    check(PetscOptionsSetValue(own_, fmt::format("-{}", name.substr(solver_prefix.size())).c_str(),
                               value.empty() ? nullptr : value.c_str()));
  }
  check(PetscOptionsPush(own_));
}

SolverScope::~SolverScope() {
  if (own_ != nullptr) (void)PetscOptionsPop();
}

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
