#include "formats/logs/samples.h"

namespace ringside {
namespace {

const std::string nccl_json_sample = R"({"version":2,"start_time":"now","args":["./build/all_gather_perf","-g","2"],
"env":["NCCL_ALGO=Ring","API_KEY=hidden"],"nccl_version":22707,
"config":{"nthreads":1,"ngpus":2,"devices":[{"rank":0,"group":0,"hostname":"a1","device_info":"H100"},
  {"rank":1,"group":0,"hostname":"b2","device_info":"H100"}]},
"results":[{"size":0,"out_of_place":{"time":0.5,"alg_bw":"nan","bus_bw":"nan","nwrong":null}},
  {"size":4000,"out_of_place":{"time":10,"alg_bw":0.4,"bus_bw":0.3,"nwrong":0},"in_place":{"time":11},
   "out_of_place_per_iter":{"min_us":9,"max_us":14}},
  {"size":8000,"out_of_place":{"cpu_time":1,"alg_bw":0.5,"bus_bw":0.375,"nwrong":0}}],
"out_of_bounds":{"count":0,"okay":true},"average_bus_bandwidith":{"okay":"unchecked"},"errors":[]})";

TEST(JsonLog, ReadsNcclTestsAndLeavesItsEnvironmentOut) {
  const Logs logs = logs_in(nccl_json_sample);
  ASSERT_THAT(outlines(logs), ElementsAre("allgather on 4 ranks, 2 nodes, ok: 0 B 0.5 us, 4000 B 10 us, 8000 B 16 us"));
  EXPECT_EQ(logs.runs[0].rows[1].max_seconds, 14e-6);
  EXPECT_EQ(value_of(logs.runs[0].facts, Topic::library_version), "2.27.7");
  EXPECT_THAT(values_of(facts_about(logs.runs[0].facts, Topic::environment)), ElementsAre("Ring"));
}

TEST(JsonLog, SeesThatNcclTestsFailedOrWasKilled) {
  EXPECT_THAT(outlines(logs_in(nccl_json_sample.substr(0, nccl_json_sample.find("8000")))),
              ElementsAre("allgather on 4 ranks, 2 nodes, truncated: 0 B 0.5 us, 4000 B 10 us"));
  for (const auto& [good, bad] : std::map<std::string, std::string>{
           {"true", "false"}, {"\"unchecked\"", "false"}, {"\"nwrong\":0", "\"nwrong\":3"}})
    EXPECT_EQ(logs_in(with_each(nccl_json_sample, good, bad)).runs.at(0).status, RunStatus::failed) << good;
}

TEST(JsonLog, TakesNcclsLastWarningForNoFailure) {
  const Logs logs = logs_in(with_each(nccl_json_sample, "[]", R"(["NET/IB : retrying"])"));
  EXPECT_EQ(logs.runs.at(0).status, RunStatus::ok);
  EXPECT_EQ(value_of(logs.runs[0].facts, Topic::warning, remark_subject), "NET/IB : retrying");
}

TEST(JsonLog, KeepsTypesAndOperators) {
  const Logs logs = logs_in(with_each(nccl_json_sample, "4000,", R"(4000,"type":"half","redop":"max",)"));
  EXPECT_EQ(logs.runs.at(0).rows.at(1).type + " " + logs.runs[0].rows[1].op, "half max");
}

TEST(JsonLog, PairsThePlacementsOfRcclTests) {
  const std::string record = R"({"name":"AllReduce","nodes":1,"ranks":2,"gpusPerRank":4,"size":4096,"inPlace":0,)"
                             R"("time":20.0,"algBw":0.2,"busBw":0.35,"wrong":"0"})";
  const std::string in_place = with_each(with_each(record, "Place\":0", "Place\":1"), "20.0", "21.0");
  for (const std::string& file : {text("{}\n{}\n", record, in_place), text("[\n{},\n{}]", record, in_place)}) {
    const Logs logs = logs_in(file);
    ASSERT_THAT(outlines(logs), ElementsAre("allreduce on 8 ranks, 1 node, ok: 4096 B 20 us"));
    EXPECT_EQ(logs.runs[0].rows[0].in_place_seconds, 21e-6);
  }
  EXPECT_EQ(logs_in(with_each(record, R"("ranks":2,"gpusPerRank")", "\"gpus\"")).runs.at(0).ranks, 4);
  EXPECT_THAT(warnings_in(logs_in(record + "\n" + in_place.substr(0, 40))), ElementsAre("unreadable-row:2"));
}

TEST(JsonLog, NamesWhatIsWrong) {
  EXPECT_THAT(refusal_of(R"({"schema":2,"runs":[]})"), HasSubstr("reads schema 1"));
  EXPECT_THAT(refusal_of(R"({"schema":1,"runs":[{"ranks":-4,"rows":[]}]})"), HasSubstr("the key 'ranks' holds '-4'"));
  EXPECT_THAT(refusal_of("{\n\"runs\": [,]}"), HasSubstr(":2: expected JSON"));
  EXPECT_THAT(refusal_of("{\"runs\":" + std::string(100, '[')), HasSubstr("nested deeper than the limit"));
}

TEST(JsonLog, KeepsTheDoubtsOfTheFirstReading) {
  for (const std::string code : {"wrong-placement", "collective-doubtful", "unreadable-row"}) {
    const Logs logs = logs_in(R"({"schema":1,"runs":[{"rows":[]}],"findings":[{"code":")" + code +
                              R"(","severity":"warning","evidence":[{"file":"a.log","line":3}]}]})");
    EXPECT_THAT(warnings_in(logs), ElementsAre(code + ":3"));
  }
}

}  // namespace
}  // namespace ringside
