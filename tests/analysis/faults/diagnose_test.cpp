// Each test plants a fault in a simulated machine, and asks for the diagnosis of its times on the healthy one.
#include "analysis/faults/diagnose.h"

#include "../small_machine.h"
#include "analysis/simulated_run.h"
#include "core/code.h"
#include "support/support.h"

namespace ringside {
namespace {

class FaultSimulation : public testing::Test {
 protected:
  ringside::Run measured(const std::vector<Override>& faults) const { return simulated_run(file, faults, "64:64M:16"); }
  Diagnosis diagnosis_of(const ringside::Run& run) const { return diagnose(load_machine_spec(file), {&run}); }

  static std::vector<std::string> leaders(const Diagnosis& diagnosis) {
    std::vector<std::string> names;
    for (const Suspect& suspect : diagnosis.suspects) {
      if (suspect.leading) names.push_back(suspect.fault);
    }
    return names;
  }

  const Scratch scratch;
  const std::string file = scratch.write("m.yaml", small_machine_yaml);
};

TEST_F(FaultSimulation, AHealthyRunANoisyOneAndAFasterOneHaveNoSuspects) {
  ringside::Run noisy = measured({});
  EXPECT_LT(diagnosis_of(noisy).healthy_error_percent, 0.01);
  for (Row& row : noisy.rows) row.seconds *= row.line % 2 == 0 ? 1.06 : 0.95;
  for (const ringside::Run& run : {measured({}), noisy, measured({{"fabric.bandwidth", "200Gb/s"}})}) {
    const Diagnosis diagnosis = diagnosis_of(run);
    EXPECT_THAT(leaders(diagnosis), testing::IsEmpty());
    EXPECT_THAT(findings_of(diagnosis, "the run", run.place), testing::IsEmpty());
  }
}

TEST_F(FaultSimulation, TellsLostBandwidthFromAddedLatency) {
  const Diagnosis narrow = diagnosis_of(measured({{"fabric.bandwidth", "25Gb/s"}}));
  ASSERT_THAT(leaders(narrow), testing::Contains("slow-network"));
  EXPECT_THAT(leaders(narrow), testing::Not(testing::Contains("added-latency")));
  EXPECT_LT(narrow.suspects[0].error_percent, 3);
  EXPECT_GT(narrow.healthy_error_percent, 30);

  const Diagnosis late = diagnosis_of(measured({{"fabric.latency", "10us"}}));
  EXPECT_THAT(leaders(late), testing::Contains("added-latency"));
  EXPECT_THAT(leaders(late), testing::Not(testing::Contains("slow-network")));
  EXPECT_EQ(findings_of(late, "the run", {"a.log", 1}).at(0).code, Code::simulated_cause);
}

TEST_F(FaultSimulation, NoFaultLeadsForACurveThatNoneReproduces) {
  ringside::Run run = measured({});
  for (Row& row : run.rows) row.seconds *= row.line % 2 == 0 ? 30 : 1.5;
  const Diagnosis diagnosis = diagnosis_of(run);
  EXPECT_THAT(leaders(diagnosis), testing::IsEmpty());
  EXPECT_EQ(findings_of(diagnosis, "the run", run.place).at(0).code, Code::no_simulated_cause);
}

TEST_F(FaultSimulation, AChangeIsExplainedWithoutWhatBothRunsShare) {
  const ringside::Run base = measured({{"fabric.bandwidth", "40Gb/s"}});
  const ringside::Run changed = measured({{"fabric.bandwidth", "40Gb/s"}, {"fabric.latency", "10us"}});
  EXPECT_THAT(diagnose_change(load_machine_spec(file), base, base).suspects, testing::IsEmpty());
  const std::vector<std::string> found = leaders(diagnose_change(load_machine_spec(file), base, changed));
  EXPECT_THAT(found, testing::Contains("added-latency"));
  EXPECT_THAT(found, testing::Not(testing::Contains("slow-network")));
}

TEST_F(FaultSimulation, ARunThatDoesNotSayWhatItMeasuredHasNoSuspects) {
  ringside::Run run = measured({{"fabric.bandwidth", "25Gb/s"}});
  run.collective.reset();
  EXPECT_THAT(diagnosis_of(run).suspects, testing::IsEmpty());
}

TEST_F(FaultSimulation, FindsHowManyNicsAGpuJobUses) {
  ringside::Run run = simulated_run("dgx-a100", {{"nodes", "2"}, {"nics", "2"}}, "1M,64M,4G", "ring");
  const Diagnosis diagnosis = diagnose(load_machine_spec("dgx-a100"), {&run}, "ring");
  EXPECT_THAT(diagnosis.suspects,
              testing::Contains(testing::AllOf(testing::Field(&Suspect::fault, "nics-missing"),
                                               testing::Field(&Suspect::leading, true),
                                               testing::Field(&Suspect::words, HasSubstr("2 of 8")))));
}

}  // namespace
}  // namespace ringside
