#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "barynet/io/run_record.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// Where the user wants an output.
struct Destination {
  std::string path = "-";  ///< "-" is standard output.
  bool overwrite = false;
  std::vector<std::string> inputs;  ///< Files that must never be replaced.
};

/// What an output is. It replaces an existing file only if that is of the same kind.
struct OutputKind {
  std::string name;
  /// Whether a text file with this first line is such an output, with nothing added.
  std::function<bool(std::string_view)> owns_first_line;
};

class StagingFolder;

/// A file that appears whole or not at all. It is written at `staged_path` and takes its name on
/// `commit`. Without that, nothing is left behind.
class Output {
 public:
  /// Refuses a destination that cannot or must not be written. Collective.
  Output(const Communicator& world, Destination destination, OutputKind kind);
  Output(Output&&) noexcept;
  ~Output();

  [[nodiscard]] const std::string& name() const { return destination_.path; }
  [[nodiscard]] bool is_standard_output() const { return name() == "-"; }
  [[nodiscard]] bool is_hdf5() const;
  [[nodiscard]] const std::string& staged_path() const { return staged_path_; }

  /// Fails now if a file of that size cannot fit. Collective.
  void require_space(double bytes) const;
  /// Makes rank 0's `text` the whole of a text output. Collective.
  void write_text(std::string_view text) const;
  /// Sets an HDF5 attribute on commit, to rank 0's value.
  void annotate(std::string object, std::string name, Attribute value);
  /// Adds /run to an HDF5 output and gives the file its name. The staged file must be closed.
  /// Collective.
  void commit(const RunRecord& run = {});

 private:
  struct Annotation {
    std::string object;
    std::string name;
    Attribute value;
  };

  Communicator world_;
  Destination destination_;
  OutputKind kind_;
  std::string staged_path_;
  std::vector<Annotation> annotations_;
  std::unique_ptr<StagingFolder> staging_;  // On rank 0 alone.
};

}  // namespace barynet
