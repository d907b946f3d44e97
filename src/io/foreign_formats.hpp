#pragma once

#include <string>
#include <string_view>

namespace barynet {

/// Throws if a file that starts so is of a known kind that is not delimited text.
void refuse_foreign_format(const std::string& name, std::string_view start);

}  // namespace barynet
