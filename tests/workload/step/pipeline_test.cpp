#include "workload/step/pipeline.h"

#include <numeric>
#include <set>

#include "support/support.h"

namespace ringside {
namespace {

using ::testing::ElementsAre;

std::string turns_in_words(const PipelineShape& shape, int stage) {
  std::string words;
  for (const PipelineTurn& turn : pipeline_turns(shape, stage))
    words += (turn.backward ? "B" : "F") + std::to_string(turn.microbatch) + std::string(turn.chunk, '\'') + " ";
  return words;
}

TEST(Pipeline, OneForwardOneBackwardWarmsUpForTheLaterStages) {
  EXPECT_EQ(turns_in_words({3, 1, 4}, 0), "F0 F1 F2 B0 F3 B1 B2 B3 ");
  EXPECT_EQ(turns_in_words({3, 1, 4}, 2), "F0 B0 F1 B1 F2 B2 F3 B3 ");
}

TEST(Pipeline, InterleavingTakesRoundsThroughTheChunks) {
  EXPECT_EQ(turns_in_words({2, 2, 4}, 1), "F0 F1 F0' B0' F1' B1' F2 B0 F3 B1 F2' B2' F3' B3' B2 B3 ");
}

TEST(Pipeline, EveryPassComesOnceAndBackwardAfterForward) {
  for (int microbatches = 1; microbatches <= 13; ++microbatches) {
    for (int stage = 0; stage < 4; ++stage) {
      std::set<std::pair<int, int>> live;
      const std::vector<PipelineTurn> turns = pipeline_turns({4, 3, microbatches}, stage);
      EXPECT_EQ(std::ssize(turns), 2 * 3 * microbatches);
      for (const PipelineTurn& turn : turns) {
        const std::pair key(turn.chunk, turn.microbatch);
        EXPECT_TRUE(turn.backward ? live.erase(key) == 1 : live.insert(key).second);
      }
    }
  }
}

TEST(Pipeline, TheEndsGetFewerLayers) {
  EXPECT_THAT(deal_layers(16, 4, 0), ElementsAre(4, 4, 4, 4));
  EXPECT_THAT(deal_layers(14, 4, 0), ElementsAre(3, 4, 4, 3));
  EXPECT_THAT(deal_layers(2, 4, 0), ElementsAre(0, 1, 1, 0));
  EXPECT_THAT(deal_layers(16, 4, 3.8), ElementsAre(5, 5, 5, 1));
  for (int layers = 1; layers < 40; ++layers) {
    for (const double output : {0.0, 1.0, 7.0, 1e9}) {
      const std::vector<int> dealt = deal_layers(layers, 5, output);
      EXPECT_EQ(std::accumulate(dealt.begin(), dealt.end(), 0), layers);
      EXPECT_GE(*std::min_element(dealt.begin(), dealt.end()), 0);
    }
  }
}

}  // namespace
}  // namespace ringside
