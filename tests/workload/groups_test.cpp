#include "workload/groups.h"

#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

using ::testing::ElementsAre;

TEST(Groups, FollowTheGridAndThePlacement) {
  const Scratch scratch;
  const std::string yaml =
      "format: 1\nname: sample\nlevels: [{name: rack, size: 6, topology: switch, bandwidth: 1GB/s}]";
  const Machine machine = load_machine(scratch.write("sample.yaml", yaml), {{"ranks_per_node", "2"}});
  EXPECT_THAT(make_groups(machine, {"3x4", "row"}).at(1), ElementsAre(2, 2, 3, 3));
  EXPECT_THAT(make_groups(machine, {"3X4", "Column"}).at(3), ElementsAre(1, 3, 5));
  EXPECT_THAT(make_groups(machine, {"3x4", "row", "cyclic"}).at(1), ElementsAre(4, 5, 0, 1));
  EXPECT_THAT(make_groups(machine, {"3x4", "column", "packed"}).at(1), ElementsAre(1, 2, 2));
  EXPECT_THAT(make_groups(machine, {"2x3x2", "dim1"}).at(3), ElementsAre(3, 4, 5));
  EXPECT_NE(make_groups(machine, {.placement = "random:1"}), make_groups(machine, {.placement = "random:2"}));
  EXPECT_THAT(error_of([&] { make_groups(machine, {"4x4", "row"}); }), HasSubstr("holds 16 ranks, but sample has 12"));
  EXPECT_THAT(error_of([&] { make_groups(machine, {"", "row"}); }), HasSubstr("needs a grid"));
  EXPECT_THAT(error_of([&] { make_groups(machine, {"12x", "row"}); }), HasSubstr("not a grid"));
  EXPECT_THAT(error_of([&] { make_groups(machine, {"3x4", "colum"}); }), HasSubstr("'column'"));
}

}  // namespace
}  // namespace ringside
