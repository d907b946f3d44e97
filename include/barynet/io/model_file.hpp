#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barynet/io/columns.hpp"
#include "barynet/io/hdf5.hpp"
#include "barynet/io/option_text.hpp"
#include "barynet/io/output.hpp"

namespace barynet {

/// Format 2 has a checksum.
inline constexpr Index model_format_version = 2;

enum class Method { simplex, sigma_pi };

[[nodiscard]] inline Choices<Method> methods() {
  return {{"simplex", Method::simplex}, {"sigma-pi", Method::sigma_pi}};
}

/// Writes a model of any method. Every member is collective.
class ModelWriter {
 public:
  /// Refuses a bad destination at once, so make it before training.
  ModelWriter(const Communicator& world, const Destination& destination, Method method);

  /// Stores what `ModelFile::match` needs to find these columns in queries.
  void write_columns(const Table& samples, const SampleColumns& chosen,
                     const ColumnRequest& request);
  /// Stores Index, double or char elements that all ranks hold, `width` to a row.
  template <class T>
  void write(const std::string& path, const std::vector<T>& elements, Index width = 1) {
    file_->write_shares(world_, path,
                        std::span(elements).first(world_.rank() == 0 ? elements.size() : 0),
                        width == 1 ? std::vector<Index>{} : std::vector{width});
  }
  /// Stores them as bytes, each ending in a zero.
  void write_texts(const std::string& path, std::span<const std::string> texts);

  [[nodiscard]] const Communicator& world() const { return world_; }
  /// For datasets that the ranks write in parts.
  [[nodiscard]] Hdf5File& hdf5() { return *file_; }
  [[nodiscard]] Output& output() { return output_; }
  void commit(RunRecord run);

 private:
  Communicator world_;
  Output output_;
  std::optional<Hdf5File> file_;
};

/// A model of any method, open for reading. Only `open` communicates, so a caller wraps its reads
/// in `Communicator::together`.
class ModelFile {
 public:
  /// Refuses a file that is damaged, not a model, or of a newer format. Collective.
  [[nodiscard]] static std::unique_ptr<ModelFile> open(const Communicator& world,
                                                       const std::string& path);

  [[nodiscard]] Index format() const { return format_; }
  [[nodiscard]] Method method() const { return method_; }
  [[nodiscard]] const Hdf5File& hdf5() const { return file_; }
  /// The error for a model whose contents make no sense.
  [[nodiscard]] Error damaged(const std::string& problem) const;

  /// The samples' columns that were inputs and targets.
  [[nodiscard]] const SampleColumns& columns() const { return columns_; }
  /// Finds them in the queries, as if the samples were at hand. Lists that `request` leaves empty
  /// are those given for training.
  [[nodiscard]] QueryColumns match(Table& queries, ColumnRequest request) const;
  [[nodiscard]] std::vector<std::string> ignored_in(const Table& queries) const {
    return ignored_in_both(*samples_, columns_, queries);
  }
  [[nodiscard]] ReadingHints query_hints() const;

  /// A whole dataset, row after row.
  template <class T>
  [[nodiscard]] std::vector<T> read(const std::string& path, Index width = 1) const {
    const Hdf5Dataset source = dataset(path, width);
    std::vector<T> elements(source.rows() * width);
    source.read({0, source.rows()}, element_type_of<T>, elements.data());
    return elements;
  }
  [[nodiscard]] std::vector<std::string> read_texts(const std::string& path) const;
  /// Throws unless it holds numbers, `width` to a row.
  [[nodiscard]] Hdf5Dataset dataset(const std::string& path, Index width) const;

 private:
  ModelFile(std::string path, bool verified);
  void read_columns();

  std::string path_;
  Hdf5File file_;
  Index format_ = 0;
  Method method_ = Method::simplex;
  std::unique_ptr<Table> samples_;  // Their columns, without rows.
  SampleColumns columns_;
  ColumnRequest request_;
};

}  // namespace barynet
