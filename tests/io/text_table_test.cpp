#include "barynet/io/limits.hpp"
#include "scratch.hpp"

namespace barynet {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using TextTableTest = ScratchTest;

const std::vector<double> clean_numbers = {0.5, 2, 1500, -1.25, 3, 100000};

TEST_F(TextTableTest, FormsWithAHeaderGiveTheCleanResult) {
  for (const char* text : {
           "x,y,z\n0.5,2,1500\n-1.25,3,100000\n",
           "x;y;z\n0.5;2;1500\n-1.25;3;100000\n",
           "x\ty\tz\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "x|y|z\n0.5|2|1500\n-1.25|3|100000\n",
           "    x   y \t z\n  0.5   2   1500 \n-1.25\t3   100000\n",
           "x y z\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "x y\tz\n0.5\t2\t1500\t\n-1.25\t3\t100000\t\n",
           "x\t\ty\t\tz\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "Three deep wells\n\"x\" \"y\" \"z\"\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "Three deep wells\nx\ty\tz\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "x y z\nm m kg\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "x;y;z\n0,5;2;1500,0\n-1,250;3;100000\n",
           "x y z\n0,5 2 1500,0\n-1,25 3 100000\n",
           "x,y,z\n\"0,5\",2,1500\n\"-1,25\",3,100000\n",
           "\"x\",\"y\",\"z\"\n\"0.5\",\"2\",\"1500\"\n\"-1.25\", \"3\" ,\"100000\"\n",
           "\xef\xbb\xbfx,y,z\r\n0.5,2,1500\r\n-1.25,3,100000",
           "x,y,z\r0.5,2,1500\r-1.25,3,100000\r",
           "Wells of 2024\n\nx,y,z\n0.5,2,1500\n-1.25,3,100000\n",
           "Wells,,\nCount,2,\n,,\nx,y,z\n0.5,2,1500\n-1.25,3,100000\n",
           "Survey of wells\nx y z\n0.5 2 1500\n-1.25 3 100000\n",
           "Survey of the wells\nx y z\n0.5 2 1500\n-1.25 3 100000\n",
           "# one \"quote\n# a,b,c\nx,y,z\n0.5,2,1500\n#9,9,9\n-1.25,3,100000\n",
           "# x y z\n0.5 2 1500\n-1.25 3 100000\n",
           "# made today\n# x y z\n0.5,2,1500\n-1.25,3,100000\n",
           "\nx,y,z\n\n0.5,2,1500\n  \n,,\n-1.25,3,100000\n,,\n\n",
           "x,y,z,\n0.5,2,1500,\n-1.25,3,100000,\n",
           "x,y,z\n0.5,2,1500,\n-1.25,3,100000,\n",
           "sep=;\nx;y;z\n0.5;2;1500\n-1.25;3;100000\n",
           "x,y,z\nm,m,kg\n0.5,2,1500\n-1.25,3,100000\n",
           "x,y,z\n,s,kg\n0.5,2,1500\n-1.25,3,100000\n",
           "x,y,z\n[m],[s],[kg]\n0.5,2,1500\n-1.25,3,100000\n",
           "Place,,Value\nx,y,z\n0.5,2,1500\n-1.25,3,100000\n",
           "x , y , z \n .5 , +2 ,1.5D+03\n\u22121.25,3.,1E5\n",
       }) {
    SCOPED_TRACE(text);
    const auto table = table_of(text);
    EXPECT_THAT(column_names(*table), ElementsAre("x", "y", "z"));
    EXPECT_EQ(all_numbers(*table), clean_numbers);
  }
}

TEST_F(TextTableTest, FormsWithoutAHeaderGiveTheCleanResult) {
  for (const char* text : {
           "0.5,2,1500\n-1.25,3,100000\n",
           "0,5;2;1500\n-1,25;3;100000\n",
           "0.5, 2, 1500,\n-1.25, 3, 100000,\n",
           "Wells\n0.5 2 1500\n-1.25 3 100000\n",
           "Survey of wells\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "Three deep wells\t\t\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "a,0.5,2,1500\nb,-1.25,3,100000\n",
       }) {
    SCOPED_TRACE(text);
    const auto table = table_of(text);
    EXPECT_EQ(table->naming(), Naming::none);
    EXPECT_EQ(all_numbers(*table), clean_numbers);
  }
}

TEST_F(TextTableTest, NamesKeepTheirSpacesOverOtherBlanks) {
  for (const char* text : {
           "x\tdepth (m)\tz\n0.5 2 1500\n-1.25 3 100000\n",
           "# x\tdepth (m)\tz\n0.5 2 1500\n-1.25 3 100000\n",
           "x   depth (m)   z\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "x depth (m) z\n0.5\t2\t1500\n-1.25\t3\t100000\n",
           "x depth (m) z\n0.5 2 1500\n-1.25 3 100000\n",
       }) {
    SCOPED_TRACE(text);
    const auto table = table_of(text);
    EXPECT_THAT(column_names(*table), ElementsAre("x", "depth (m)", "z"));
    EXPECT_EQ(all_numbers(*table), clean_numbers);
  }
  const auto table = table_of("site x y z\nOld Mill\t0.5\t\t1500\nFord\t-1.25\t3\t100000\n");
  EXPECT_THAT(column_names(*table), ElementsAre("site", "x", "y", "z"));
  EXPECT_THAT(all_numbers(*table), ElementsAre(0.5, IsNan(), 1500, -1.25, 3, 100000));
}

TEST_F(TextTableTest, TextAndIndexColumnsAreNotNumbers) {
  for (const char* text : {
           ",x,y,z\n0,0.5,2,1500\n1,-1.25,3,100000\n",
           ",0,1,2\n0,0.5,2,1500\n1,-1.25,3,100000\n",
           "Unnamed: 0,x,y,z\n0,0.5,2,1500\n1,-1.25,3,100000\n",
           "\"x\" \"y\" \"z\"\n\"1\" 0.5 2 1500\n\"2\" -1.25 3 100000\n",
           "site,x,y,z\n#1,0.5,2,1500\n#2,-1.25,3,100000\n",
           "x,y,note,z\n0.5,2,5\" pipe,1500\n-1.25,3,\"two\n1,2,3,4\nlines\",100000\n",
           "day;x;y;z\n01.02.2024;0,5;2;1500\n02.02.2024;-1,25;3;100000\n",
           "x,y,z,blank\n0.5,2,1500,\n-1.25,3,100000,\n",
           "site,x,y,2024\na,0.5,2,1500\nb,-1.25,3,100000\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(all_numbers(*table_of(text)), clean_numbers);
  }
}

TEST_F(TextTableTest, TotalsBelowTheRowsAreNoSamples) {
  const std::string rows = "site,x,y,z\na,0.5,2,1500\nb,-1.25,3,100000\n";
  for (const char* summary :
       {"Total,-0.75,5,101500\n", ",,,\nTOTAL:,,,101500\n", "Average,-0.375,2.5,50750\n",
        "Sum,-0.8,5,1.01e5\nMean,-0.4,3,5e4\n"}) {
    EXPECT_EQ(all_numbers(*table_of(rows + summary)), clean_numbers) << summary;
  }
  for (const char* sample : {"Total,1,4,900\n", "Average,1,2.5,900\n", "c,-0.75,5,101500\n",
                             "Summit,-0.75,5,101500\n", "Meander,-0.375,2.5,50750\n"}) {
    EXPECT_EQ(table_of(rows + sample)->count_rows({}), 3) << sample;
  }
}

TEST_F(TextTableTest, OneColumn) {
  EXPECT_THAT(all_numbers(*table_of("x\n1,5\n2,25\n")), ElementsAre(1.5, 2.25));
  EXPECT_THAT(all_numbers(*table_of("1,5\n2,25\n")), ElementsAre(1, 5, 2, 25));
  EXPECT_THAT(all_numbers(*table_of("depth in m\n1\n\"\"\n3\n")), ElementsAre(1, IsNan(), 3));
  EXPECT_THAT(all_numbers(*table_of("7")), ElementsAre(7));
}

TEST_F(TextTableTest, ColumnNumbersAreToldFromData) {
  for (const char* text : {"0\n0.0\n0.5\n", "0,1\n1.0,2.5\n1.5,3.5\n", "0,1,2\n0.5,0.25,1.5\n",
                           "0\n.5\n.2\n.7\n.1\n.9\n.3\n.8\n.4\n"}) {
    EXPECT_EQ(table_of(text)->naming(), Naming::header) << text;
  }
  for (const char* text : {"0,1\n", "0,1\n0.5,1.65\n", "0,1\n0.5,2.0\n1,2.72\n", "0,1\n1,2\n2,4\n",
                           "0\n.1\n.2\n.3\n.4\n.5\n.6\n.7\n.8\n"}) {
    EXPECT_EQ(table_of(text)->naming(), Naming::none) << text;
  }
}

TEST_F(TextTableTest, MissingCellsAreNan) {
  EXPECT_THAT(all_numbers(*table_of("x,y\n#N/A,1\n2,\nNA,3\n4,NaN\n")),
              ElementsAre(IsNan(), 1, 2, IsNan(), IsNan(), 3, 4, IsNan()));
  EXPECT_THAT(all_numbers(*table_of("NA,1\n2,3\n4,5\n")), ElementsAre(IsNan(), 1, 2, 3, 4, 5));
}

TEST_F(TextTableTest, AColumnWithOneValueHoldsNumbers) {
  std::string text = "x,rare\n";
  for (int i = 0; i < 3000; ++i) text += i == 1501 ? "1,2\n" : "1,\n";
  EXPECT_EQ(table_of(text)->columns()[1].kind, Column::Kind::number);
}

TEST_F(TextTableTest, BadCellsNameTheFileLineAndColumn) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"x,depth\n1,2\n\n3,12 m\n", R"(t.csv, line 4, column "depth": "12 m" is not a number)"},
           {"x,depth\n1,12 m\n3,13 m\n", R"(line 2, column "depth": "12 m")"},
           {"1,12 m\n3,4\n5,6\n", "line 1, column 2"},
           {"about 1.5,2.5\n3,4\n5,6\n", "line 1, column 1"},
           {"x,y,z\r\n1,2,3\r\n4,5\r\n6,7,8\r\n", R"(line 3, column "z": the row has 2 cells)"},
           {"1,2\n3,4,5\n6,7,8\n", "line 1, column 3"},
           {"x,y\n1,2\n3,1,234\n5,6\n7,8\n", "line 3, column 3"},
           {"x,y\n1,2,3\n4,5,6\n", "line 2, column 3"},
           {"x,y\n1,inf\n2,3\n", R"(line 2, column "y": "inf" is not a finite)"},
           {"x,y\n1,2\n2,1e999\n", "is not a finite"},
           {"x;y\n1;1,234\n2;3\n", R"(line 2, column "y": "1,234" could hold)"},
           {"x,y\n1.5,\"1,234\"\n", R"("1,234" could hold)"},
           {"x;y\n1,5;1.234\n", R"("1.234" could hold)"},
           {"x\ty\n1\t1 234\n2\t5 678\n", R"("1 234" is not a number)"},
           {"x,y\n#DIV/0!,1\n2,3\n4,5\n", R"(line 2, column "x")"},
           {"x,y\n1,2\n3,4\xa0\n5,6\n", "the text is not UTF-8: name its encoding with --encoding"},
           {"x,y\n2024-03-01,1\n2,3\n4,5\n", R"("2024-03-01" is not a number)"},
           {"\xff\xfex\0,\0y\0"s, "UTF-16"},
           {"x,site\n1,a\n2,b\0c\n"s, R"(line 3, column "site": the cell holds a zero byte)"},
           {"x,n\n1,\"a\nb\"\n2,\"open\n3,c\n", R"(line 4, column "n": a quote is unpaired)"},
           {"x,y\n1,2\nx,y\n3,4\n5,6\n", R"(line 3, column "x")"},
           {"", "is empty"},
       }) {
    EXPECT_THAT(refusal([&, &text = text] { static_cast<void>(all_numbers(*table_of(text))); }),
                HasSubstr(message))
        << text;
  }
}

TEST_F(TextTableTest, LimitsAreRefused) {
  std::string rows;
  for (int i = 0; i < 2000; ++i) rows += "1,2\n";
  EXPECT_THAT(refusal([&] { return table_of(rows + std::string(max_line_bytes + 9, '1')); }),
              HasSubstr("line 2001: the line passes the limit"));
  EXPECT_THAT(refusal([&] { return table_of("1" + std::string(max_columns, ',') + "1"); }),
              HasSubstr("limit of 100000 columns"));
}

TEST_F(TextTableTest, AnAllTextTableStartsWithItsHeader) {
  const auto table = table_of("colour;doors\nred;5more\n\"dark; \"\"blue\"\"\";2\n?;3\n");
  EXPECT_THAT(column_names(*table), ElementsAre("colour", "doors"));
  const TextCells cells = table->read_text(std::vector<Index>{0, 1}, {0, 3});
  EXPECT_EQ(cells(0, 1), "5more");
  EXPECT_EQ(cells(1, 0), "dark; \"blue\"");
  EXPECT_EQ(cells(2, 0), "?");
}

TEST_F(TextTableTest, AHeaderAloneHasNoRows) {
  for (const char* text : {"x,y\n", "x,y", "# x y\n"}) {
    const auto table = table_of(text);
    EXPECT_THAT(column_names(*table), ElementsAre("x", "y"));
    EXPECT_EQ(table->count_rows({}), 0);
  }
}

}  // namespace
}  // namespace barynet
