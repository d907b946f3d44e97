#pragma once

#include <memory>
#include <string>

#include "barynet/io/table.hpp"

namespace barynet {

class TextSource;

/// A file whose format is known, but not yet its columns. Two files can so be read in the light of
/// each other, though standard input passes only once. Members that take `world` are collective.
class TableFile {
 public:
  /// `location` is FILE, FILE:/group, or "-" for standard input.
  TableFile(const Communicator& world, const std::string& location, ReadingOptions options = {});

  [[nodiscard]] bool is_text() const { return text_ != nullptr; }
  /// From the first rows, if these are the queries.
  [[nodiscard]] ReadingHints hints_for_samples(const Communicator& world) const;
  [[nodiscard]] std::unique_ptr<Table> open(const Communicator& world, Reporter& reporter,
                                            ReadingHints hints = {}) const;

 private:
  Location location_;
  ReadingOptions options_;
  bool is_netcdf_ = false;
  std::shared_ptr<const TextSource> text_;
};

}  // namespace barynet
