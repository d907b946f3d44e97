// Linear interpolation on CGAL's Delaunay triangulation in 2-D and 3-D; NaN outside the hull.
// Usage: cgal_linear (middle | median | natural) SAMPLES.h5 (QUERIES.h5 | 400x300) OUTPUT.h5
// The first word is where the Hilbert sorts split. On clusters only the median gives short walks.
// `natural` splits at the middle, and takes Sibson's weights in 2-D.

#include <CGAL/Delaunay_triangulation_2.h>
#include <CGAL/Delaunay_triangulation_3.h>
#include <CGAL/Delaunay_triangulation_cell_base_3.h>
#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/Spatial_sort_traits_adapter_2.h>
#include <CGAL/Spatial_sort_traits_adapter_3.h>
#include <CGAL/Triangulation_vertex_base_with_info_2.h>
#include <CGAL/Triangulation_vertex_base_with_info_3.h>
#include <CGAL/hilbert_sort.h>
#include <CGAL/natural_neighbor_coordinates_2.h>
#include <CGAL/property_map.h>
#include <CGAL/spatial_sort.h>
#include <hdf5.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {

using Kernel = CGAL::Exact_predicates_inexact_constructions_kernel;
constexpr double kOutside = std::numeric_limits<double>::quiet_NaN();

[[noreturn]] void fail(const std::string& message) {
  std::cerr << "error: " << message << '\n';
  std::exit(1);
}

struct Table {
  std::array<hsize_t, 2> shape{0, 1};
  std::vector<double> numbers;
};

Table read_table(const std::string& path, const char* name) {
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
  const hid_t space = H5Dget_space(dataset);
  if (H5Sget_simple_extent_ndims(space) != 2) fail(path + " has no matrix " + name);
  Table table;
  H5Sget_simple_extent_dims(space, table.shape.data(), nullptr);
  table.numbers.resize(table.shape[0] * table.shape[1]);
  if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, table.numbers.data()) < 0)
    fail("cannot read " + path);
  H5Sclose(space);
  H5Dclose(dataset);
  H5Fclose(file);
  return table;
}

void write_values(const std::string& path, const std::vector<double>& values) {
  const std::array<hsize_t, 2> shape{values.size(), 1};
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(2, shape.data(), nullptr);
  const hid_t dataset =
      H5Dcreate2(file, "values", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  if (H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0)
    fail("cannot write " + path);
  H5Dclose(dataset);
  H5Sclose(space);
  H5Fclose(file);
}

struct Plane {
  static constexpr int kDimension = 2;
  using Point = Kernel::Point_2;
  using Mesh = CGAL::Delaunay_triangulation_2<
      Kernel, CGAL::Triangulation_data_structure_2<
                  CGAL::Triangulation_vertex_base_with_info_2<double, Kernel>>>;
  using Cell = Mesh::Face_handle;
  template <class Map>
  using SortTraits = CGAL::Spatial_sort_traits_adapter_2<Kernel, Map>;

  static Point point(const double* x) { return {x[0], x[1]}; }
  static Cell cell_of(Mesh::Vertex_handle vertex) { return vertex->face(); }
  static std::array<double, 3> volumes(Cell cell, const Point& query) {
    const auto a = cell->vertex(0)->point() - query, b = cell->vertex(1)->point() - query,
               c = cell->vertex(2)->point() - query;
    return {CGAL::determinant(b, c), CGAL::determinant(c, a), CGAL::determinant(a, b)};
  }
};

struct NaturalPlane : Plane {};

struct Space {
  static constexpr int kDimension = 3;
  using Point = Kernel::Point_3;
  using Mesh = CGAL::Delaunay_triangulation_3<
      Kernel, CGAL::Triangulation_data_structure_3<
                  CGAL::Triangulation_vertex_base_with_info_3<double, Kernel>,
                  CGAL::Delaunay_triangulation_cell_base_3<Kernel>>>;
  using Cell = Mesh::Cell_handle;
  template <class Map>
  using SortTraits = CGAL::Spatial_sort_traits_adapter_3<Kernel, Map>;

  static Point point(const double* x) { return {x[0], x[1], x[2]}; }
  static Cell cell_of(Mesh::Vertex_handle vertex) { return vertex->cell(); }
  static std::array<double, 4> volumes(Cell cell, const Point& query) {
    const auto a = cell->vertex(0)->point() - query, b = cell->vertex(1)->point() - query,
               c = cell->vertex(2)->point() - query, d = cell->vertex(3)->point() - query;
    const auto ab = CGAL::cross_product(a, b), cd = CGAL::cross_product(c, d);
    return {b * cd, -(a * cd), d * ab, -(c * ab)};
  }
};

template <class Geometry, class Split>
class Interpolator {
 public:
  Interpolator(Table points, const std::string& samples_path) {
    auto samples = tagged(std::move(points));
    box_ = samples.front().first.bbox();
    for (const auto& sample : samples) box_ += sample.first.bbox();
    const Table values = read_table(samples_path, "values");
    CGAL::spatial_sort(samples.begin(), samples.end(), SortTraits(), Split());
    for (const auto& [point, row] : samples) {
      const auto vertex = mesh_.insert(point, hint_);
      vertex->info() = values.numbers[row];
      hint_ = Geometry::cell_of(vertex);
    }
  }

  /// Visits the points in Hilbert order, so that each walk is short.
  std::vector<double> at_points(Table points) {
    auto queries = tagged(std::move(points));
    CGAL::hilbert_sort(queries.begin(), queries.end(), SortTraits(), Split());
    std::vector<double> values(queries.size());
    for (const auto& [point, row] : queries) values[row] = at(point);
    return values;
  }

  /// A grid's own order already gives short walks, and saves the sort.
  std::vector<double> on_grid(const std::string& shape) {
    std::istringstream text(shape);
    std::array<std::vector<double>, kDimension> ticks;
    std::size_t total = 1;
    for (int axis = 0; axis < kDimension; ++axis) {
      int count = 0;
      if (!(text >> count) || count < 2) fail("bad grid " + shape);
      text.ignore();
      const double low = box_.min(axis), high = box_.max(axis);
      for (int i = 0; i < count; ++i)
        ticks[axis].push_back(std::min(high, low + (high - low) * i / (count - 1)));
      total *= count;
    }
    std::vector<double> values(total);
    std::array<std::size_t, kDimension> node{};
    for (double& value : values) {
      std::array<double, kDimension> x;
      for (int axis = 0; axis < kDimension; ++axis) x[axis] = ticks[axis][node[axis]];
      value = at(Geometry::point(x.data()));
      for (int axis = kDimension - 1; axis >= 0 && ++node[axis] == ticks[axis].size(); --axis)
        node[axis] = 0;
    }
    return values;
  }

 private:
  static constexpr int kDimension = Geometry::kDimension;
  using Point = typename Geometry::Point;
  using Tagged = std::pair<Point, std::size_t>;
  using SortTraits =
      typename Geometry::template SortTraits<CGAL::First_of_pair_property_map<Tagged>>;

  static std::vector<Tagged> tagged(Table points) {
    std::vector<Tagged> rows;
    rows.reserve(points.shape[0]);
    for (std::size_t row = 0; row < points.shape[0]; ++row)
      rows.emplace_back(Geometry::point(&points.numbers[row * kDimension]), row);
    points = {};
    return rows;
  }

  double at(const Point& query) {
    hint_ = mesh_.locate(query, hint_);
    if (mesh_.is_infinite(hint_)) return kOutside;
    if constexpr (std::is_same_v<Geometry, NaturalPlane>) {
      areas_.clear();
      const double total =
          CGAL::natural_neighbor_coordinates_2(mesh_, query, std::back_inserter(areas_),
                                               CGAL::Identity<Area>(), hint_)
              .second;
      double sum = 0;
      for (const auto& [vertex, area] : areas_) sum += area * vertex->info();
      return sum / total;
    }
    const auto volumes = Geometry::volumes(hint_, query);
    double sum = 0, total = 0;
    for (int i = 0; i <= kDimension; ++i) {
      sum += volumes[i] * hint_->vertex(i)->info();
      total += volumes[i];
    }
    return sum / total;
  }

  using Area = std::pair<typename Geometry::Mesh::Vertex_handle, double>;
  std::vector<Area> areas_;
  typename Geometry::Mesh mesh_;
  typename Geometry::Cell hint_;
  decltype(Point().bbox()) box_;
};

struct Arguments {
  std::string split, samples, queries, output;
};

template <class Geometry, class Split>
void interpolate(Table points, const Arguments& arguments) {
  Interpolator<Geometry, Split> interpolator(std::move(points), arguments.samples);
  write_values(arguments.output,
               arguments.queries.ends_with(".h5")
                   ? interpolator.at_points(read_table(arguments.queries, "points"))
                   : interpolator.on_grid(arguments.queries));
  std::exit(0);  // Spares CGAL the time to free its mesh.
}

template <class Split>
void run(const Arguments& arguments) {
  Table points = read_table(arguments.samples, "points");
  const hsize_t dimension = points.shape[1];
  if (dimension != 2 && dimension != 3) fail("the samples must have 2 or 3 coordinates");
  if (arguments.split == "natural" && dimension == 2)
    return interpolate<NaturalPlane, Split>(std::move(points), arguments);
  (dimension == 2 ? interpolate<Plane, Split> : interpolate<Space, Split>)(std::move(points),
                                                                           arguments);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5)
    fail(
        "usage: cgal_linear (middle | median | natural) SAMPLES.h5 (QUERIES.h5 | 400x300) "
        "OUTPUT.h5");
  const Arguments arguments{argv[1], argv[2], argv[3], argv[4]};
  if (arguments.split != "median") {
    run<CGAL::Hilbert_sort_middle_policy>(arguments);
  } else {
    run<CGAL::Hilbert_sort_median_policy>(arguments);
  }
}
