#include "schedules/catalogue.h"

#include <numeric>

#include "core/text.h"
#include "support/support.h"
#include "support/symbolic.h"

namespace ringside {
namespace {

/// The first `inside` dimensions lie in a node, whose members share a port of a reducing switch.
GroupShape box_of(const std::vector<int>& sizes, std::size_t inside, bool wraps = true) {
  GroupShape shape{.why_no_switch = "", .latency_bytes = 1000};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    shape.members *= sizes[i];
    if (i < inside) shape.per_node = shape.per_switch_port = shape.members;
    if (sizes[i] > 1) shape.dimensions.push_back({sizes[i], i < inside ? 0 : 1, i < inside, true, wraps});
  }
  return shape;
}

/// Gives the number of schedules that it proved.
int prove_catalogue_on(const GroupShape& shape, int root, bool but_alltoall = false) {
  int proved = 0;
  for (const Algorithm& algorithm : all_algorithms()) {
    if (algorithm.rounds == nullptr || !why_unavailable(algorithm, shape).empty()) continue;
    for (int kind = 0; kind < collective_count; ++kind) {
      const auto collective = static_cast<Collective>(kind);
      if (!algorithm.does(collective) || (but_alltoall && collective == Collective::alltoall)) continue;
      const Call call{collective, shape.members, root, collective == Collective::barrier ? 0U : 5000U};
      EXPECT_EQ(fault_in({schedule_of(algorithm, std::make_shared<GroupShape>(shape)), call,
                          lanes_of(algorithm, collective, shape), uses_switch(algorithm, shape) ? 1 : 0}),
                "")
          << text("{} {} on {} members, {} to a node, root {}", algorithm.name, name_of(collective), shape.members,
                  shape.per_node, root);
      ++proved;
    }
  }
  return proved;
}

TEST(Catalogue, EveryScheduleGivesTheRightResultOnAnyNumberOfMembers) {
  for (const int members : {1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 13, 16, 17, 23}) {
    EXPECT_GT(prove_catalogue_on(box_of({members}, members % 2), members / 3), 80);
  }
}

TEST(Catalogue, EveryScheduleGivesTheRightResultOnBoxes) {
  prove_catalogue_on(box_of({3, 5}, 1), 7);
  prove_catalogue_on(box_of({2, 3, 2}, 0), 11);
  prove_catalogue_on(box_of({4, 2, 3}, 2, false), 13);
  GroupShape without_switch = box_of({2, 3}, 1);
  without_switch.why_no_switch = "none";
  prove_catalogue_on(without_switch, 0);
}

// The checker takes an alltoall's blocks to be in the members' order, which renumbering changes.
TEST(Catalogue, MembersNeedNotBeInTheOrderOfTheirHosts) {
  GroupShape shape = box_of({2, 3}, 1);
  shape.member_at = {0, 3, 1, 4, 2, 5};
  shape.position_of = {0, 2, 4, 1, 3, 5};
  prove_catalogue_on(shape, 4, true);

  Step step;
  schedule_of(*find_algorithm("hierarchical"), std::make_shared<GroupShape>(shape))({Collective::allreduce, 6}, {4},
                                                                                    step);
  EXPECT_EQ(step.transfers.at(0).peer, 1);
}

TEST(Catalogue, TheCheckerCatchesFaultySchedules) {
  const Schedule ring = schedule_of(*find_algorithm("ring"), std::make_shared<GroupShape>(box_of({5}, 0)));
  const auto fault_after = [&](const std::function<void(Transfer&, const Turn&)>& spoil) {
    const Schedule spoilt = [&](const Call& call, const Turn& turn, Step& step) {
      const bool more = ring(call, turn, step);
      step.repeat = 1;
      for (Transfer& transfer : step.transfers) spoil(transfer, turn);
      return more;
    };
    return fault_in({spoilt, {Collective::allreduce, 5, 0, 1000}});
  };
  EXPECT_EQ(fault_after([](Transfer&, const Turn&) {}), "");
  EXPECT_THAT(fault_after([](Transfer& t, const Turn&) { t.add = false; }), HasSubstr("wrong data"));
  EXPECT_THAT(fault_after([](Transfer& t, const Turn&) { t.add = true; }), HasSubstr("twice"));
  EXPECT_THAT(fault_after([](Transfer& t, const Turn& turn) { t.bytes /= turn.number == 3 ? 2 : 1; }),
              HasSubstr("bytes"));
  EXPECT_THAT(fault_after([](Transfer& t, const Turn& turn) { t.peer = (turn.member + 1) % 5; }),
              HasSubstr("deadlock"));
}

TEST(Catalogue, UnequalBlocksGoToTheirOwnPeers) {
  const std::vector<std::uint64_t> counts = {1, 20, 300};
  Step step;
  schedule_of(*find_algorithm("direct"), std::make_shared<GroupShape>(box_of({3}, 0)))(
      {Collective::scatterv, 3, 1, 0, 8, counts}, {1}, step);
  ASSERT_EQ(step.transfers.size(), 2);
  for (const Transfer& send : step.transfers) EXPECT_EQ(send.bytes, 8 * counts[send.peer]);
}

TEST(Catalogue, FindsNamesAndSaysWhyNot) {
  EXPECT_EQ(find_algorithm("intercube_allreduce")->name, "centre-root");
  EXPECT_EQ(find_algorithm("Recursive_Doubling")->name, "recursive-doubling");
  EXPECT_THAT(error_of([] { algorithm_for(Collective::allreduce, "rnig"); }), HasSubstr("ring"));
  EXPECT_THAT(error_of([] { algorithm_for(Collective::alltoall, "binomial"); }),
              HasSubstr("no algorithm for alltoall"));
  EXPECT_THAT(why_unavailable(*find_algorithm("hierarchical"), {.members = 3, .per_node = 0}), HasSubstr("different"));
  for (int kind = 0; kind < collective_count; ++kind) {
    const auto algorithms = all_algorithms();
    EXPECT_TRUE(std::any_of(algorithms.begin(), algorithms.end(),
                            [&](const Algorithm& one) { return one.does(static_cast<Collective>(kind)); }));
  }
}

}  // namespace
}  // namespace ringside
