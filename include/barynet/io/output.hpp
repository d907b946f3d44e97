#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "barynet/core/reporter.hpp"
#include "barynet/io/run_record.hpp"
#include "barynet/parallel/communicator.hpp"

namespace barynet {

/// Where the user wants an output.
struct Destination {
  std::string path = "-";  ///< "-" is standard output.
  bool overwrite = false;
  std::vector<std::string> inputs;  ///< Files that must never be replaced.
  Reporter* reporter = &Reporter::silent();
};

/// What a file gets beyond appearing whole.
enum class Protection {
  none,
  /// For HDF5 that later runs depend on: a checksum, and a sync before it replaces anything.
  full,
};

class Descriptor;
class StagingFolder;

/// A file that appears whole or not at all. It is written at `staged_path` and takes its name on
/// `commit`. Without that, nothing is left behind.
class Output {
 public:
  /// Refuses a destination that cannot or must not be written. An existing file must be barynet's
  /// output of the same `kind`, such as "result", with nothing added. Collective.
  Output(const Communicator& world, Destination destination, std::string kind,
         Protection protection = Protection::none, std::string csv_header = "");
  Output(Output&&) noexcept;
  ~Output();

  [[nodiscard]] const std::string& name() const { return destination_.path; }
  [[nodiscard]] bool is_standard_output() const { return name() == "-"; }
  [[nodiscard]] bool is_hdf5() const;
  /// Short and plain, as MPI-IO needs. Ranks may differ in how they spell it.
  [[nodiscard]] const std::string& staged_path() const { return staged_path_; }

  /// Creates the staged file as HDF5. Collective.
  [[nodiscard]] Hdf5File create_hdf5() const;
  /// Closes that file, and tells every rank if any rank's bytes did not arrive. Collective.
  void close(Hdf5File& file) const;

  /// Fails now if a file of that size cannot fit. Collective.
  void require_space(double bytes) const;
  /// Sets disk blocks aside for the staged file, which makes writing it quicker.
  void reserve(Index bytes) const;
  /// Makes rank 0's `text` the whole of a text output. Collective.
  void write_text(std::string_view text) const;
  /// The same, below a comment that proves the text unedited to a later run.
  void write_sealed_text(std::string_view comment_start, std::string_view comment_end,
                         std::string_view text) const;
  /// Sets an HDF5 attribute on commit, to rank 0's value.
  void annotate(std::string object, std::string name, Attribute value);
  /// Adds /run to an HDF5 output and gives the file its name. The XDMF of a result that it replaces
  /// is removed. The staged file must be closed. Collective.
  void commit(const RunRecord& run = {});

 private:
  struct Annotation {
    std::string object;
    std::string name;
    Attribute value;
  };

  /// Judges each version of an existing file once.
  void require_replaceable();
  void share_staged_path();

  Communicator world_;
  Destination destination_;
  std::string kind_;
  Protection protection_;
  std::string csv_header_;  // Empty unless the output is a table.
  std::string judged_version_;
  std::unique_ptr<Descriptor> staging_descriptor_;
  std::string staged_path_;
  std::vector<Annotation> annotations_;
  std::unique_ptr<StagingFolder> staging_;  // On rank 0 alone.
};

}  // namespace barynet
