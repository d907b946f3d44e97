#pragma once

#include <string>

namespace barynet {

/// Gives `file` the owner, group, permissions and access control list of `model`. False if this
/// user cannot.
[[nodiscard]] bool copy_access(const std::string& model, const std::string& file);

}  // namespace barynet
