// Also the tests of the readers in formats/graphs/, whose results show best in a replay.

#include "analysis/graphs/replay_graph.h"

#include <protozero/pbf_writer.hpp>

#include "analysis/training/profile.h"
#include "core/code.h"
#include "formats/graphs/chakra.h"
#include "formats/graphs/chakra_nodes.h"
#include "formats/graphs/goal.h"
#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

/// A byte takes a nanosecond, and nothing else takes time.
ReplayResult replay_on_plain_machine(const GraphTrace& trace, const GpuChoice& gpu = {}) {
  InputFile file("plain.yaml");
  file.contents = std::make_shared<const std::string>("levels: [{name: fabric, size: 4, bandwidth: 1GB/s}]");
  const Machine machine = load_machine(file);
  const LibrarySettings rings{{{Collective::allgather, "ring"}, {Collective::reduce_scatter, "ring"}}};
  return replay_graph(trace, machine, place_ranks(machine, trace.ranks), rings, gpu);
}

ReplayResult replay_goal(const std::string& schedule) {
  const Scratch scratch;
  const std::string path = scratch.write("s.txt", schedule);
  EXPECT_TRUE(is_goal_schedule(path));
  return replay_on_plain_machine(read_goal_schedule(path));
}

TEST(Goal, AProcessorRunsOneCalculationAtATimeInAnyOrder) {
  EXPECT_NEAR(replay_goal("num_ranks 1\nrank 0 {\na: calc 5\nb: calc 7\na requires b\ncalc 3 cpu 1\n}").seconds, 12e-9,
              1e-15);
}

TEST(Goal, MessagesRunBesideComputingAndWildcardsMatch) {
  const auto schedule = [](const std::string& dependency) {
    return "/* two\r\nlines */ num_ranks 2 // ranks\r\nrank 0 {\ns: send 1000000b to 1 tag 4 nic 0\nc: calc "
           "3000000\nc " +
           dependency + " s\n}\nrank 1\n{\nrecv 1000000b from -1 tag -1\n}\n";
  };
  const ReplayResult overlapped = replay_goal(schedule("irequires"));
  EXPECT_NEAR(overlapped.seconds, 3e-3, 1e-9);
  EXPECT_NEAR(overlapped.profile->ranks[0].overlap_percent.value_or(0), 100, 1e-3);
  EXPECT_NEAR(overlapped.ranks[1].transfer_seconds, 1e-3, 1e-9);
  EXPECT_NEAR(replay_goal(schedule("requires")).seconds, 4e-3, 1e-9);
}

TEST(Goal, ADeadlockNamesTheLine) {
  const ReplayResult result = replay_goal("num_ranks 2\nrank 1 {\nlost: recv 8b from 0\n}\nrank 0 {}");
  EXPECT_FALSE(is_valid_run(result));
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_THAT(result.findings[0].message, HasSubstr("Rank 1 waits in 'lost', a recv from rank 0"));
  EXPECT_EQ(result.findings[0].evidence.at(0).line, 3);
}

TEST(Goal, LostAndTruncatedMessagesAreReported) {
  const auto findings = [](const std::string& receives) {
    return replay_goal("num_ranks 2\nrank 0 {\nsend 80b to 1\nsend 8b to 1\n}\nrank 1 {\n" + receives + "}").findings;
  };
  EXPECT_TRUE(findings("recv 80b from 0\nrecv 9b from -1\n").empty());
  const Findings truncated = findings("recv 8b from 0\nrecv 8b from 0\n");
  ASSERT_EQ(truncated.size(), 1);
  EXPECT_EQ(truncated[0].code, Code::message_truncated);
  EXPECT_THAT(truncated[0].message, HasSubstr("sends 80 bytes to rank 1, whose receive takes 8"));
  EXPECT_EQ(truncated[0].evidence.at(0).line, 3);
  EXPECT_EQ(findings("recv 80b from 0\n").at(0).code, Code::never_received);
}

TEST(Goal, WhatIsWrongIsNamedWithItsLine) {
  const auto error = [](const std::string& block) {
    return error_of([&] { replay_goal("num_ranks 2\nrank 0 {\n" + block); });
  };
  EXPECT_THAT(
      error("a: calc 1\nb: calc 1\nc: calc 1\na requires b\nb requires c\nc requires b\n}"),
      HasSubstr(
          "s.txt:4: the dependencies of rank 0 form a cycle, in which each waits for the next: 'b' -> 'c' -> 'b'"));
  EXPECT_THAT(error("a: calc 1\na requires z\n}"), HasSubstr("s.txt:4: rank 0 has no label 'z'"));
  EXPECT_THAT(error("send 8b to 2\n}"), HasSubstr("s.txt:3: expected a rank from 0 to 1, not '2'"));
  EXPECT_THAT(error("a: calc 1\na: calc 1\n}"), HasSubstr("twice"));
  EXPECT_THAT(error("calc 1\n"), HasSubstr("cut off"));
  EXPECT_THAT(error("}\n/* rank 1 {\n}\n"), HasSubstr("s.txt:5: the file ends inside a comment"));
}

TEST(Goal, ARankWithoutABlockIsNamed) {
  EXPECT_THAT(replay_goal("num_ranks 2\nrank 0 {\ncalc 1\n}\n").findings.at(0).message, HasSubstr("only 1 of 2 ranks"));
}

/// Writes one rank's Chakra file.
class ChakraWriter {
 public:
  using Type = ChakraNode::Type;
  struct Node {
    std::uint64_t id = 0;
    Type type = Type::compute;
    std::vector<std::uint64_t> after;
    std::uint64_t microseconds = 0;
    std::map<std::string, std::int64_t> numbers;
    std::string group;
    std::string inputs;
  };

  static std::string file_of(const std::vector<Node>& nodes) {
    std::string file(1, '\0');  // empty metadata
    for (const Node& node : nodes) {
      const std::string message = message_of(node);
      protozero::add_varint_to_buffer(&file, message.size());
      file += message;
    }
    return file;
  }

 private:
  static std::string message_of(const Node& node) {
    std::string message;
    protozero::pbf_writer writer(message);
    writer.add_uint64(1, node.id);
    writer.add_string(2, "n" + std::to_string(node.id));
    writer.add_uint64(3, static_cast<std::uint64_t>(node.type));
    for (const std::uint64_t id : node.after) writer.add_uint64(4, id);
    writer.add_uint64(7, node.microseconds);
    writer.add_string(99, "an unknown field");
    if (!node.inputs.empty()) protozero::pbf_writer(writer, 8).add_string(1, node.inputs);
    for (const auto& [name, number] : node.numbers) {
      protozero::pbf_writer attribute(writer, 10);
      attribute.add_string(1, name);
      attribute.add_sint64(17, number);
    }
    if (!node.group.empty()) {
      protozero::pbf_writer attribute(writer, 10);
      attribute.add_string(1, "pg_name");
      attribute.add_string(29, node.group);
    }
    return message;
  }
};
using Written = ChakraWriter::Node;
using NodeType = ChakraNode::Type;

ReplayResult replay_chakra(const std::vector<std::vector<Written>>& ranks, const std::string& groups = "",
                           const GpuChoice& gpu = {}) {
  const Scratch scratch;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    scratch.write("job." + std::to_string(rank) + ".et", ChakraWriter::file_of(ranks[rank]));
  if (!groups.empty()) scratch.write("job.json", groups);
  const std::map<int, std::string> files = chakra_files(scratch.path("job"));
  EXPECT_EQ(files.size(), ranks.size());
  EXPECT_EQ(chakra_files(scratch.path()).size(), ranks.size());
  EXPECT_EQ(chakra_files(scratch.path("job.0.et")).size(), ranks.size());
  return replay_on_plain_machine(read_chakra("job", files, {}), gpu);
}

Written chakra_call(std::int64_t type, const std::string& group = "") {
  return {
      .id = 5, .type = NodeType::collective, .numbers = {{"comm_type", type}, {"comm_size", 1000000}}, .group = group};
}

TEST(Chakra, ASizeIsTheRanksInput) {
  const auto seconds = [](std::int64_t type) { return replay_chakra({4, {chakra_call(type)}}).seconds; };
  EXPECT_NEAR(seconds(2), 3e-3, 1e-9);
  EXPECT_NEAR(seconds(7), 0.75e-3, 1e-9);
}

TEST(Chakra, GroupsComeFromAFileOrAMetadataNodeOrTheirCallers) {
  const std::vector<std::vector<Written>> pairs{
      {chakra_call(2, "a")}, {chakra_call(2, "b")}, {chakra_call(2, "a")}, {chakra_call(2, "b")}};
  const ReplayResult listed = replay_chakra(pairs, R"({"a": [0, 2], "b": [1, 3]})");
  EXPECT_NEAR(listed.seconds, 1e-3, 1e-9);
  EXPECT_TRUE(listed.findings.empty());
  EXPECT_EQ(listed.profile->calls.at(0).total_bytes, 2000000);
  EXPECT_THAT(replay_chakra(pairs).findings.at(0).message, HasSubstr("the ranks that call it"));
  EXPECT_THAT(error_of([&] { replay_chakra(pairs, R"({"a": [0, 1], "b": [1, 3]})"); }),
              HasSubstr("rank 2 is no member"));

  const Written metadata{.type = NodeType::metadata, .inputs = R"(['[{"pg_name": "a", "ranks": [0, 1, 2]}]'])"};
  const ReplayResult alone = replay_chakra({{metadata, chakra_call(2, "a")}});
  EXPECT_NEAR(alone.seconds, 2e-3, 1e-9);
  EXPECT_NE(find_code(alone.findings, Code::ranks_missing), nullptr);
}

TEST(Chakra, KernelsTakeTheirRecordedTimeOrTheRooflines) {
  const std::vector<Written> nodes{{.id = 1, .microseconds = 1000},
                                   {.id = 2, .numbers = {{"num_ops", 4000000}, {"tensor_size", 1000}}},
                                   {.id = 3, .numbers = {{"num_ops", 1000}, {"tensor_size", 4000000}}},
                                   {.id = 4, .microseconds = 5000, .numbers = {{"is_cpu_op", 1}}}};
  EXPECT_NEAR(replay_chakra({nodes}, "", {.flops_per_second = 2e9, .memory_bytes_per_second = 1e9}).seconds, 7e-3,
              1e-9);
}

TEST(Chakra, AReceiveWaitsForItsSend) {
  const Written send{
      .id = 2, .type = NodeType::send, .after = {1}, .numbers = {{"comm_dst", 1}, {"comm_size", 1000000}}};
  const Written receive{.type = NodeType::receive, .numbers = {{"comm_size", 1000000}}};
  const ReplayResult result = replay_chakra({{{.id = 1, .microseconds = 2000}, send}, {receive}});
  EXPECT_NEAR(result.ranks[1].waiting_seconds, 2e-3, 1e-9);
  EXPECT_NEAR(result.ranks[1].transfer_seconds, 1e-3, 1e-9);
}

TEST(Chakra, ACallThatNeedsAReceiveDoesNotHoldUpOneThatItsSenderNeeds) {
  const auto call = [](std::uint64_t id, std::uint64_t after) {
    return Written{.id = id, .type = NodeType::collective, .after = {after}, .numbers = {{"comm_size", 8}}};
  };
  const auto message = [](std::uint64_t id, NodeType type, std::int64_t peer, std::vector<std::uint64_t> after) {
    return Written{id, type, std::move(after), 0, {{"comm_size", 8}, {"comm_src", peer}, {"comm_dst", peer}}};
  };
  const auto rank = [&](std::int64_t peer) {
    return std::vector{message(1, NodeType::receive, peer, {}), call(2, 1), Written{.id = 3, .microseconds = 1},
                       call(4, 3), message(5, NodeType::send, peer, {4})};
  };
  EXPECT_TRUE(is_valid_run(replay_chakra({rank(1), rank(0)})));
}

TEST(Chakra, DanglingDependenciesReplayAndACycleIsNamed) {
  const ReplayResult result = replay_chakra({{{.id = 1, .after = {77}, .microseconds = 10}}});
  EXPECT_NEAR(result.seconds, 1e-5, 1e-12);
  EXPECT_THAT(result.findings.at(0).message, HasSubstr("ignored: 1"));
  EXPECT_THAT(error_of([] { replay_chakra({{{.id = 1, .after = {2}}, {.id = 2, .after = {1}}}}); }),
              HasSubstr("node 1 'n1' -> node 2 'n2' -> node 1 'n1'"));
}

TEST(Chakra, AConvertersTreeOfCallsIsIgnoredWithAWarning) {
  const ReplayResult result =
      replay_chakra({{{.id = 1, .after = {2, 77}, .microseconds = 10}, {.id = 2, .after = {1}}}});
  EXPECT_NEAR(result.seconds, 1e-5, 1e-12);
  EXPECT_THAT(result.findings.at(1).message, HasSubstr("node 1 'n1' -> node 2 'n2'"));
}

TEST(Chakra, CallsThatDontMatchAreNoValidRun) {
  for (const std::vector<Written>& other : {std::vector{chakra_call(0)}, std::vector<Written>{}}) {
    const ReplayResult result = replay_chakra({{chakra_call(2)}, other});
    EXPECT_FALSE(is_valid_run(result));
    EXPECT_THAT(result.findings.at(0).message, HasSubstr("rank 0 makes allgather (node 5 'n5'), and rank 1 makes"));
  }
}

TEST(Chakra, ADamagedFileIsRefused) {
  const Scratch scratch;
  const std::string whole = ChakraWriter::file_of({{.id = 1}, chakra_call(0)});
  const auto error = [&](const std::string& bytes) {
    return error_of([&] { read_chakra_nodes(scratch.write("a.et", bytes), 2); });
  };
  EXPECT_EQ(error(whole), "no error");
  EXPECT_THAT(error(whole.substr(0, whole.size() - 1)), HasSubstr("a.et: after 1 node, the file is cut off"));
  EXPECT_THAT(error(""), HasSubstr("empty"));
  EXPECT_THAT(error(whole + whole), HasSubstr("limit of 2 nodes"));
  EXPECT_THAT(error(ChakraWriter::file_of({{.numbers = {{"comm_size", -1}}}})), HasSubstr("comm_size of -1"));
}

}  // namespace
}  // namespace ringside
