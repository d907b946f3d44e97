#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "barynet/io/table.hpp"

namespace barynet {

/// Gives each test a folder that all ranks share.
class ScratchTest : public testing::Test {
 protected:
  void SetUp() override {
    if (world.rank() == 0) {
      folder = std::filesystem::temp_directory_path() / "barynet-test-XXXXXX";
      ASSERT_NE(mkdtemp(folder.data()), nullptr);
    }
    world.broadcast(folder);
  }
  void TearDown() override {
    world.barrier();
    if (world.rank() == 0) std::filesystem::remove_all(folder);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder + "/" + name; }

  std::string save(const std::string& name, std::string_view text) const {
    world.barrier();
    if (world.rank() == 0) {
      std::filesystem::remove(path(name));
      std::ofstream(path(name), std::ios::binary) << text;
    }
    world.barrier();
    return path(name);
  }

  [[nodiscard]] std::unique_ptr<Table> table_of(std::string_view text,
                                                const std::string& name = "t.csv") const {
    return open_table(world, save(name, text));
  }

  /// The columns of numbers, read in shares and joined.
  [[nodiscard]] std::vector<double> all_numbers(const Table& table) const {
    std::vector<Index> columns;
    for (Index j = 0; j < size_of(table.columns()); ++j) {
      if (table.columns()[j].kind == Column::Kind::number) columns.push_back(j);
    }
    if (columns.empty()) return {};
    const auto all = world.all_gather<double>(read_share(world, table, {columns})[0].flat()).items;
    return {all.begin(), all.end()};
  }

  Communicator world{MPI_COMM_WORLD};
  std::string folder;
};

/// The message of the bad input that `work` meets.
template <class Work>
std::string refusal(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.fault() == Fault::bad_input ? error.what() : "a failure, not bad input";
  }
  return "no error";
}

inline std::vector<std::string> column_names(const Table& table) {
  std::vector<std::string> names;
  for (const Column& column : table.columns()) names.push_back(column.name);
  return names;
}

}  // namespace barynet
