// One process, with neither MPI nor PETSc started.

#include <thread>

#include "barynet/core/threads.hpp"
#include "support/thread_cases.hpp"

namespace barynet::testing {
namespace {

TEST(Threads, DoNotChangeTheResults) {
  Random random(1);
  for (const auto& [d, count, asked, options, extras] : thread_cases()) {
    SCOPED_TRACE(::testing::Message() << options.degree << " in " << d);
    const Matrix points = uniform_points(random, count, d);
    const Matrix queries = uniform_points(random, asked, d, -0.05, 1.05);
    const Model alone(points, wavy_values(points), options);
    const Prediction expected = alone.predict(queries, extras);
    const Prediction left_out = alone.leave_one_out(points);
    for (const int threads : {2, 5}) {
      const ThreadScope scope(threads);
      const Model model(points, wavy_values(points), options);
      expect_alike(model.predict(queries, extras), expected);
      expect_alike(model.leave_one_out(points), left_out);
    }
  }
}

TEST(Threads, OfTheUserMayShareAModel) {
  Random random(2);
  for (const ThreadCase& tried : thread_cases()) {
    const Matrix points = uniform_points(random, tried.samples, tried.dimension);
    const Matrix queries = uniform_points(random, tried.queries / 4, tried.dimension, -0.05, 1.05);
    const Model model(points, wavy_values(points), tried.options);
    std::vector<Prediction> found(3);
    std::vector<std::thread> users;
    for (Prediction& own : found) {
      users.emplace_back([&] {
        const ThreadScope scope(2);
        own = model.predict(queries, tried.extras);
      });
    }
    for (std::thread& user : users) user.join();
    const Prediction expected =
        Model(points, wavy_values(points), tried.options).predict(queries, tried.extras);
    for (const Prediction& own : found) expect_alike(own, expected);
  }
}

class Impatient : public Reporter {
 public:
  bool is_cancelled() override {
    EXPECT_EQ(std::this_thread::get_id(), caller_);
    return cancels;
  }
  bool cancels = false;

 private:
  std::thread::id caller_ = std::this_thread::get_id();
};

TEST(Threads, StopWhenCancelledAndLeaveTheModelUsable) {
  Random random(3);
  const Matrix points = uniform_points(random, 2000, 2);
  const Matrix queries = uniform_points(random, 30000, 2);
  for (const int threads : {1, 3}) {
    const ThreadScope scope(threads);
    Impatient reporter;
    const Model model(points, wavy_values(points), {}, reporter);
    const Prediction expected = model.predict(queries);
    reporter.cancels = true;
    try {
      static_cast<void>(model.predict(queries));
      ADD_FAILURE() << "it went on";
    } catch (const Error& error) {
      EXPECT_EQ(error.fault(), Fault::stopped);
    }
    reporter.cancels = false;
    expect_alike(model.predict(queries), expected);
  }
}

}  // namespace
}  // namespace barynet::testing
