#include "barynet/io/columns.hpp"

#include <fmt/format.h>

#include "scratch.hpp"

namespace barynet {
namespace {

using testing::HasSubstr;

class ColumnsTest : public ScratchTest {
 protected:
  // As "inputs > targets | the queries' inputs > their truths", with columns from 0.
  std::string chosen(std::string_view samples_text, std::string_view queries_text,
                     const ColumnRequest& request = {}) {
    const auto samples = table_of(samples_text, "s.csv");
    const auto queries = queries_text.empty() ? nullptr : table_of(queries_text, "q.csv");
    try {
      const SampleColumns columns = choose_columns(*samples, queries.get(), request);
      std::string text =
          fmt::format("{}>{}", fmt::join(columns.inputs, ""), fmt::join(columns.targets, ""));
      if (!queries) return text;
      const QueryColumns matched = match_columns(*samples, columns, *queries, request);
      text += fmt::format("|{}>", fmt::join(matched.inputs, ""));
      for (const auto& truth : matched.truths) text += truth ? std::to_string(*truth) : "-";
      return text;
    } catch (const Error& error) {
      return error.what();
    }
  }

  static ColumnRequest named(std::vector<std::string> inputs, std::vector<std::string> targets) {
    return {std::move(inputs), std::move(targets), "", false};
  }

  const std::string xyab = "x,y,a,b\n1,2,3,4\n";
};

TEST_F(ColumnsTest, TheQueriesColumnsAreTheInputs) {
  EXPECT_EQ(chosen(xyab, "x,y\n1,2\n"), "01>23|01>--");
  EXPECT_EQ(chosen(xyab, "site,Y,X\nw,1,2\n"), "01>23|21>--");
  EXPECT_EQ(chosen("Höhe,t,T\n1,2,3\n", "t,HÖHE\n1,2\n", named({"höhe", "t"}, {"T"})), "01>2|10>-");
  EXPECT_EQ(chosen(xyab, "x,y,a\n1,2,\n"), "01>23|01>--");
  EXPECT_EQ(chosen(",x,y,a\n0,1,2,3\n", ",x,y\n0,1,2\n"), "12>3|12>-");
}

TEST_F(ColumnsTest, OneListGivesTheOther) {
  EXPECT_EQ(chosen(xyab, "x,y,a\n1,2,3\n", named({}, {"A"})), "01>2|01>2");
  EXPECT_EQ(chosen(xyab, "x,y,a\n1,2,3\n", named({"y", "1"}, {})), "10>23|10>2-");
  EXPECT_EQ(chosen(xyab, "", named({}, {"x"})), "123>0");
}

TEST_F(ColumnsTest, OtherwiseTheLastColumnIsTheTarget) {
  EXPECT_EQ(chosen(xyab, ""), "012>3");
  EXPECT_EQ(chosen(xyab, "", named({"x", "b"}, {})), "03>2");
  EXPECT_EQ(chosen(xyab, "b,a,y,x\n1,2,3,4\n"), "012>3|321>0");
  EXPECT_EQ(chosen("x,z,site\n1,2,w\n", ""), "0>1");
  EXPECT_EQ(chosen("x,z,site\n1,2,w\n", "x,z,site\n1,2,w\n"), "0>1|0>1");
}

TEST_F(ColumnsTest, FilesWithoutAHeaderMatchByPosition) {
  EXPECT_EQ(chosen(xyab, "1,2\n"), "01>23|01>--");
  EXPECT_EQ(chosen("1,2,3\n", "u,v\n1,2\n"), "01>2|01>-");
  EXPECT_EQ(chosen("1,2,3\n", "1,2,3\n"), "01>2|01>2");
  EXPECT_EQ(chosen("1,2,3\n", "1,2\n", named({}, {"1"})), "12>0|01>-");
  EXPECT_EQ(chosen("1,2,3\n", "1,2,3\n", named({}, {"1"})), "12>0|12>0");
  EXPECT_EQ(chosen("1,2,3,4\n", "1,2,3,4\n", named({"3", "2"}, {"1"})), "21>0|21>0");
  EXPECT_EQ(chosen("# my own data\n1 2 3\n", "x,y\n1,2\n"), "01>2|01>-");
  EXPECT_THAT(chosen("1,2,3\n", "1,2,3,4\n"), HasSubstr("does not match the 2 inputs"));
}

TEST_F(ColumnsTest, AForeignQueryColumnIsIgnoredUnlessItCouldBeAnInput) {
  EXPECT_EQ(chosen("x,y,z\n1,2,3\n", "id,x,y\n1,2,3\n"), "01>2|12>-");
  EXPECT_THAT(chosen("x,y,z\n1,2,3\n", "x,north\n1,2\n"), HasSubstr("lacks north"));
  EXPECT_THAT(chosen("x,y,z\n1,2,3\n", "x,north\n1,2\n", named({}, {"z"})), HasSubstr("north"));
}

TEST_F(ColumnsTest, WeightsAreNeitherInputNorTarget) {
  EXPECT_EQ(chosen(xyab, "", {{}, {}, "b", false}), "01>2");
  EXPECT_EQ(chosen(xyab, xyab, {{}, {}, "y", false}), "02>3|02>3");
}

TEST_F(ColumnsTest, TextIsTakenOnlyWhereAllowed) {
  const std::string classes = "x,colour,class\n1,red,yes\n2,blue,no\n";
  EXPECT_EQ(chosen(classes, "", {{}, {}, "", true}), "01>2");
  EXPECT_THAT(chosen(classes, ""), HasSubstr("sigma-pi"));
  EXPECT_THAT(chosen("a,class\nu,yes\n", "a\nu\n"), HasSubstr("sigma-pi"));
  EXPECT_THAT(chosen("x,y,class\n1,2,yes\n", "x,y\n1,2\n"), HasSubstr("sigma-pi"));
}

TEST_F(ColumnsTest, MistakesAreNamed) {
  EXPECT_THAT(chosen(xyab, "", named({}, {"c"})), HasSubstr("has the columns x, y, a, b"));
  EXPECT_THAT(chosen(xyab, "", named({"5"}, {})), HasSubstr("has no \"5\""));
  EXPECT_THAT(chosen(xyab, "", named({"x"}, {"x"})), HasSubstr("twice"));
  EXPECT_THAT(chosen(xyab, "x\n1\n", named({"x", "y"}, {})), HasSubstr("lacks the input \"y\""));
  EXPECT_THAT(chosen("x,x,z\n1,2,3\n", "x\n1\n"), HasSubstr("several columns"));
  EXPECT_THAT(chosen("x,y,z\n1,2,\n", "x,y\n1,2\n"), HasSubstr("has no values"));
}

TEST_F(ColumnsTest, GroupsAreNeitherInputsNorTargets) {
  ColumnRequest request;
  request.groups = "g";
  EXPECT_EQ(chosen("x,z,g\n1,2,3\n", "", request), "0>1");
  EXPECT_EQ(chosen("x,g,z\n1,a,3\n", "g,x\na,1\n", request), "0>2|1>-");

  const auto table = table_of("name,track\nab,7\nba,NA\nab,7.5\n,7\n");
  const Matrix names = read_labels(*table, 0, {0, 4});
  EXPECT_EQ(names(0, 0), read_labels(*table, 0, {2, 1})(0, 0));
  EXPECT_NE(names(0, 0), names(1, 0));
  EXPECT_TRUE(std::isnan(names(3, 0)));
  const Matrix tracks = read_labels(*table, 1, {0, 4});
  EXPECT_THAT(std::vector(tracks.flat().begin(), tracks.flat().end()),
              testing::ElementsAre(7, testing::IsNan(), 7.5, 7));
}

}  // namespace
}  // namespace barynet
