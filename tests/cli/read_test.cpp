#include <nlohmann/json.hpp>

#include <filesystem>

#include "support/support.h"

namespace ringside {
namespace {

Ended run_read_on(std::vector<std::string> words, const std::string& input = "") {
  words.insert(words.begin(), "read");
  return run_ringside(words, project_path("examples/logs"), input);
}

nlohmann::json runs_read_from(std::vector<std::string> words, const std::string& input = "") {
  words.insert(words.end(), {"--format", "json"});
  const Ended ended = run_read_on(words, input);
  EXPECT_EQ(ended.status, 0) << ended.err;
  return nlohmann::json::parse(ended.out).at("runs");
}

/// What survives a trip through CSV.
nlohmann::json without_origins(nlohmann::json runs) {
  for (nlohmann::json& run : runs) {
    for (const char* key :
         {"file", "line", "hosts", "facts", "library_version", "machine", "ceiling", "graph_bound", "notes"})
      run.erase(key);
    run["labels"].erase("run");
    for (nlohmann::json& row : run["rows"]) {
      for (const char* key : {"line", "range_seconds"}) row.erase(key);
    }
  }
  return runs;
}

TEST(ReadCommand, ShowsRowsAndEvidence) {
  const Ended ended = run_read_on({"sockets.log"});
  EXPECT_EQ(ended.status, 0);
  for (const char* part : {"allreduce on 16 ranks, 2 nodes", "busbw GB/s", "NET/Socket", "No device found"})
    EXPECT_THAT(ended.out, HasSubstr(part));
}

TEST(ReadCommand, ReadsBackWhatItAndPredictWrite) {
  const nlohmann::json runs = runs_read_from({".", "--ranks", "8"});
  EXPECT_EQ(runs_read_from({"-"}, run_read_on({".", "--ranks", "8", "--format", "json"}).out), runs);
  for (const std::string log : {"pairs", "variants.csv", "healthy.log"}) {
    EXPECT_EQ(without_origins(runs_read_from({"-"}, run_read_on({log, "--format", "csv"}).out)),
              without_origins(runs_read_from({log})));
  }
  const auto predict = [](const std::string& format) {
    return run_ringside({"predict", "allgather", "--machine", "dgx-h100", "--set", "nodes=2", "--sweep", "nics=4,8",
                         "--sizes", "1K,1G", "--format", format})
        .out;
  };
  for (const std::string format : {"csv", "json"})
    EXPECT_EQ(without_origins(runs_read_from({"-"}, predict(format))),
              without_origins(nlohmann::json::parse(predict("json")).at("runs")));
}

TEST(ReadCommand, TakesWhatALogLacksFromItsOptions) {
  EXPECT_THAT(run_read_on({"osu-allgather.log"}).err, HasSubstr("--ranks"));
  const nlohmann::json row = runs_read_from({"osu-allgather.log", "--ranks", "8"})[0]["rows"][0];
  EXPECT_EQ(row["total_bytes"], row["bytes"].get<int>() * 8);
  EXPECT_EQ(runs_read_from({"healthy.log", "--ranks", "8"})[0]["ranks"], 16);
  const nlohmann::json runs =
      runs_read_from({"-", "--column", "bytes=Share", "--where", "net=b", "--collective", "bcast"},
                     "net,share,latency_ns\na,8,100\nb,8,200\n");
  EXPECT_EQ(runs.size(), 1);
  EXPECT_EQ(runs[0]["collective"], "broadcast");
  EXPECT_EQ(runs[0]["rows"][0]["seconds"], 200e-9);
}

TEST(ReadCommand, ListsWhatItSkipsInAFolderAndUnpacksTheRest) {
  const Scratch scratch;
  ASSERT_EQ(
      run_program({"gzip", scratch.write("deep/a.log", contents_of(project_path("examples/logs/healthy.log")))}).status,
      0);
  scratch.write("job.sh", "#!/bin/sh\nsrun all_reduce_perf\n");
  scratch.write("bad.csv", "bytes,time\n8,1\n");
  const Ended ended = run_read_on({scratch.path()});
  EXPECT_THAT(ended.out, HasSubstr("One run of allreduce"));
  EXPECT_THAT(ended.err, HasSubstr("job.sh"));
  EXPECT_THAT(ended.err, HasSubstr("bad.csv:1: the column 'time' has no unit"));
}

TEST(ReadCommand, ReadsBackBandwidthTestsAndSeveralTypes) {
  const std::string bandwidths =
      "# OSU MPI Bi-Directional Bandwidth Test v7.4\n# Size Bandwidth (MB/s)\n4096 2000.00\n";
  const std::string types =
      "4096 1024 float sum -1 10.0 0.41 0.61 0 10.0 0.41 0.61 0\n4096 2048 half max -1 20.0 0.20 0.31 0 20.0 0.20 0.31 "
      "0\n";
  for (const std::string& log : {bandwidths, types}) {
    for (const std::string format : {"csv", "json"}) {
      EXPECT_EQ(without_origins(runs_read_from({"-"}, run_read_on({"-", "--format", format}, log).out)),
                without_origins(runs_read_from({"-"}, log)));
    }
  }
}

TEST(ReadCommand, ReadsAnArchiveOnStandardInput) {
  const std::string archive = run_program({"tar", "cJ", "pairs"}, project_path("examples/logs")).out;
  EXPECT_EQ(without_origins(runs_read_from({"-"}, archive)), without_origins(runs_read_from({"pairs"})));
}

TEST(ReadCommand, TakesNoReportInAFolderForAMeasurementAndReplacesOnlyThose) {
  const Scratch scratch;
  const std::string log = scratch.write("a.log", contents_of(project_path("examples/logs/sockets.log")));
  const std::vector<std::vector<std::string>> commands = {
      {"read", scratch.path()},
      {"check", scratch.path()},
      {"compare", log, scratch.path()},
      {"predict", "allreduce", "--machine", "dgx-h100", "--sizes", "1K"}};
  for (const std::string extension : {"json", "csv", "md", "html", "out"}) {
    for (std::vector<std::string> words : commands) {
      words.insert(words.end(), {"-o", scratch.path("b." + extension)});
      EXPECT_NE(run_ringside(words).status, 2) << words[0] << " " << extension;
      EXPECT_EQ(runs_read_from({scratch.path()}).size(), 1) << words[0] << " " << extension;
    }
  }
  EXPECT_EQ(runs_read_from({scratch.path("b.json")}).size(), 1);
}

TEST(Outputs, NeverReplaceAnInputOrTheRecordOfARun) {
  const Scratch scratch;
  const std::string healthy = contents_of(project_path("examples/logs/healthy.log"));
  const std::vector<std::string> kept = {"logs/deep/a.log", "elsewhere.log", "run/plan.yaml", "run/logs/one.log"};
  for (const std::string& name : kept) scratch.write(name, healthy);
  scratch.write("run/manifest.json", R"({"ringside_manifest": 1})");
  std::filesystem::create_symlink("../elsewhere.log", scratch.path("logs/b.log"));
  std::filesystem::create_symlink("logs/deep", scratch.path("link"));
  for (const std::string output :
       {"logs/deep/a.log", "link/a.log", "elsewhere.log", "run/manifest.json", "run/plan.yaml", "run/logs/one.log"}) {
    const Ended ended = run_ringside({"read", "logs", "-o", output}, scratch.path());
    EXPECT_EQ(ended.status, 2);
    EXPECT_THAT(ended.err, HasSubstr(output + ": --output would replace this file"));
  }
  for (const std::string& name : kept) EXPECT_EQ(contents_of(scratch.path(name)), healthy);
  EXPECT_EQ(run_ringside({"read", "logs", "-o", "run/new.json"}, scratch.path()).status, 0);
}

TEST(Outputs, ThatCannotBeWrittenAreFoundBeforeAnyWork) {
  const Scratch scratch;
  for (const std::string output : {"absent/report.json", "."}) {
    const Ended ended = run_ringside({"run", "unread.yaml", "-o", output}, scratch.path());
    EXPECT_THAT(ended.err, HasSubstr(output + ": cannot be written"));
  }
}

TEST(ReadCommand, RefusesBadInputWithItsCause) {
  const Scratch scratch;
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{scratch.write("empty.log", "")}, "empty.log:1: the file is empty"},
      {{scratch.write("words.log", "hello\n")}, "words.log:1: this is no benchmark log"},
      {{scratch.path()}, "the folder holds no benchmark log"},
      {{"absent.log"}, "absent.log: cannot be opened"},
      {{"healthy.log", "--collective", "alreduce"}, "did you mean 'allreduce'?"},
      {{"healthy.log", "--ranks", "0"}, "--ranks"},
      {{"variants.csv", "--where", "variant"}, "expected COLUMN=VALUE"},
  };
  for (const auto& [words, cause] : cases) {
    const Ended ended = run_read_on(words);
    EXPECT_EQ(ended.status, 2) << cause;
    EXPECT_THAT(ended.err, HasSubstr(cause));
    EXPECT_EQ(ended.out, "");
  }
}

TEST(ReadCommand, CsvKeepsTheAlgorithmThatWasAskedFor) {
  const nlohmann::json runs = runs_read_from({"ringside-bench.log"});
  const nlohmann::json again = runs_read_from({"-"}, run_read_on({"ringside-bench.log", "--format", "csv"}).out);
  ASSERT_EQ(again.size(), runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i)
    EXPECT_EQ(again[i]["labels"].value("algorithm", ""), runs[i]["labels"].value("algorithm", ""));
}

}  // namespace
}  // namespace ringside
