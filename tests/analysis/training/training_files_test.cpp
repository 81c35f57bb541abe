// The readers of pickles and of profiler traces, on made-up bytes.
#include "formats/training/training_files.h"

#include "core/text.h"
#include "formats/training/plain_data.h"
#include "job_files.h"

namespace ringside {
namespace {

using namespace std::string_literals;

std::string pickled(const std::string& words) { return "\x8c"s + static_cast<char>(words.size()) + words; }

TEST(Pickle, GivesPlainData) {
  const std::string bytes = "\x80\x02}q\x00("s + pickled("a") + "](K\x07M\x00\x01J\xfe\xff\xff\xff\x8a\x02\x00\xff"s +
                            "G\x3f\xf8\0\0\0\0\0\0\x88"s + "eq\x01" + pickled("b") + "h\x01N\x86u.";
  PlainData data;
  const PlainData::Value top = parse_pickle(bytes, data);
  std::vector<double> numbers;
  for (const PlainData::Value item : top["b"].front()) numbers.push_back(item.number());
  EXPECT_THAT(numbers, testing::ElementsAre(7, 256, -2, -256, 1.5, 1));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THAT(error_of([&] { parse_pickle(bytes.substr(0, size), data); }), HasSubstr("cut short"));
}

TEST(Pickle, RunsNoCodeAndBoundsWhatIsShared) {
  PlainData data;
  EXPECT_THAT(error_of([&] { parse_pickle("\x80\x02"s + "cbuiltins\nprint\n)R.", data); }), HasSubstr("never run"));
  std::string bytes = "\x80\x02]q\x00("s;
  for (int item = 0; item < 3000; ++item) bytes += "h\x00"s;
  bytes += "e.";
  const PlainData::Value holds_itself = parse_pickle(bytes, data);
  const auto walk = [&] {
    for (const PlainData::Value outer : holds_itself) {
      for (const PlainData::Value inner : outer) inner["absent"];
    }
  };
  EXPECT_THAT(error_of(walk), HasSubstr("repeats its own parts"));
}

RankTrace trace_in(const std::string& json) {
  InputFile file("trace.json");
  file.contents = std::make_shared<std::string>(json);
  return read_kineto_trace(*open_input(file));
}

std::string traced_kernel(const std::string& name, const std::string& start) {
  return text(R"({{"ph":"X","cat":"kernel","name":"{}","ts":{},"dur":2,"args":{{"list":[{{}},{{}}]}}}})", name, start);
}

TEST(Kineto, KeepsNanosecondsAtUnixTimeAndKnowsOldCalls) {
  const RankTrace trace = trace_in("[" + traced_kernel("a", "1712867402348628.001") + R"json(,
    {"ph": "X", "cat": "user_annotation", "name": "nccl:all_gather", "tid": 5, "ts": 10, "dur": 9,
     "args": {"Input Dims": [[3, 4]], "Input type": ["c10::BFloat16"]}},
    {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "tid": 5, "ts": 11, "dur": 1, "args": {"correlation": 8}},
    {"ph": "X", "cat": "Kernel", "name": "ncclKernel_SendRecv()", "tid": "stream 7", "ts": 2e1, "dur": 1, "args": {"correlation": 8}},
    {"ph": "X", "cat": "gpu_user_annotation", "name": "nccl:all_gather", "ts": 20, "dur": 1}])json");
  ASSERT_EQ(trace.events.size(), 3);
  EXPECT_EQ(trace.events[2].begin, 1712867402348628001);
  EXPECT_EQ(trace.events[1].lane, 7);
  EXPECT_EQ(trace.calls.at(0).operation.words, "allgather");
  EXPECT_EQ(trace.calls.at(0).input_bytes, 24);
}

TEST(Kineto, APieceMayEndInsideAStringOrAnEvent) {
  constexpr int count = 6000;
  std::vector<std::string> events;
  while (events.size() < count)
    events.push_back(traced_kernel(events.size() % 2 == 0 ? "a},{b" : "c", std::to_string(events.size())));
  const std::string json = R"({"traceEvents": [)" + join(events, ",\n") + R"(], "distributedInfo": {"rank": 3}})";
  const RankTrace trace = trace_in(json);
  EXPECT_EQ(trace.events.size(), count);
  EXPECT_EQ(trace.rank, 3);
  EXPECT_FALSE(trace.is_cut);
  EXPECT_TRUE(trace_in(json.substr(0, json.size() - 500)).is_cut);
  EXPECT_THAT(error_of([&] { trace_in(std::string(json).replace(json.find(":5000,"), 1, ";")); }),
              HasSubstr("trace.json:5001"));
  EXPECT_THAT(error_of([&] { trace_in(std::string(100, '[') + std::string(100, ']')); }), HasSubstr("limit of 64"));
}

TEST(Kineto, RefusesTwoTracesInOneFile) {
  const std::string json = R"({"traceEvents": [)" + traced_kernel("a", "1") + "]}\n";
  EXPECT_THAT(error_of([&] { trace_in(json + json); }), HasSubstr("trace.json:2: a second trace begins"));
}

TEST(TrainingFiles, AreReadBeyondTheirFirstJsonObject) {
  const auto job_in = [](const std::string& json, TrainingFormat format) {
    InputFile file("rank0.json");
    file.contents = std::make_shared<std::string>(json);
    return read_training_file(*open_input(file), format);
  };
  const std::string report = R"({"communicators": [], "timestamp": "10:00"})";
  EXPECT_EQ(job_in(report + "\n" + report, TrainingFormat::ras_json).ras_reports.size(), 2);
  EXPECT_THAT(error_of([&] { job_in(report + "\n" + report.substr(0, 20), TrainingFormat::ras_json); }),
              HasSubstr("rank0.json:2: the JSON is damaged or cut short"));
  const std::string dump = R"({"entries": []})";
  EXPECT_THAT(job_in(dump + dump, TrainingFormat::json_dump).dumps.at(0).damage, HasSubstr("several dumps"));
  // All on one line, and cut inside the last.
  const std::string record = R"({"header": {"id": "1"}, "coll_perf": {"coll": "AllReduce"}})";
  EXPECT_EQ(
      job_in(record + record + record.substr(0, 30), TrainingFormat::inspector).inspector_logs.at(0).records.size(), 2);
}

}  // namespace
}  // namespace ringside
