#include "formats/trace/recording.h"

#include "core/text.h"
#include "formats/trace/trace_files.h"
#include "records/journal.h"
#include "support/support.h"

namespace ringside {
namespace {

/// Writes the journals of two ranks as the recorder would, without MPI.
class Journals : public testing::Test {
 protected:
  using enum journal::Kind;

  Journals() {
    for (int rank = 0; rank < 2; ++rank) {
      add(rank, {.kind = start}, {journal::version, rank, 2});
      add(rank, {.kind = communicator}, {0, 1});
    }
  }
  void add(int rank, journal::Entry entry, const std::vector<std::int64_t>& values) {
    entry.values = static_cast<std::uint32_t>(values.size());
    journals.at(rank).append(reinterpret_cast<const char*>(&entry), sizeof entry);
    journals.at(rank).append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]);
  }
  void on_both(const journal::Entry& entry, const std::vector<std::int64_t>& values) {
    for (int rank = 0; rank < 2; ++rank) add(rank, entry, values);
  }
  Recording write() {
    for (int rank = 0; rank < 2; ++rank) scratch.write(text("journals/{}.journal", rank), journals.at(rank));
    return write_recording(options);
  }
  Recording finish() {
    on_both({.kind = end}, {2'000'000'000, 5, 0});
    Recording recording = write();
    EXPECT_EQ(read_trace(options.list_path, {}).ranks.size(), 2);
    return recording;
  }
  std::string lines(int rank) const { return contents_of(scratch.path(text("t_files/rank-{}.txt", rank))); }

  Scratch scratch;
  RecordingOptions options{scratch.path("journals"), scratch.path("t"), scratch.path("t_files")};
  std::array<std::string, 2> journals;
};

TEST_F(Journals, AWildcardBecomesWhatArrivedAndACancelledReceiveVanishes) {
  add(0, {.kind = send}, {0, 1, 7, 12});
  add(1, {.compute_nanoseconds = 100, .kind = receive}, {1, 0, 99, 64});
  add(1, {.compute_nanoseconds = 20, .kind = receive}, {2, any_source, any_tag, 64});
  add(1, {.kind = completion}, {1, 0, 0, journal::cancelled, 2, 0, 7, 12});
  const Recording recording = finish();
  EXPECT_EQ(lines(1),
            "# ringside-trace 1 cpu-time\n1 init\n1 compute 120\n1 irecv 0 7 12 6\n1 wait 0 1 7\n1 finalize\n");
  EXPECT_THAT(recording.extensions, testing::IsEmpty());
  EXPECT_EQ(std::pair(recording.elapsed_seconds, recording.failed_polls), std::pair(2.0, std::int64_t{10}));
}

TEST_F(Journals, FlopsReplaceCpuTime) {
  options.flops_per_second = 4e9;
  on_both({.compute_nanoseconds = 50, .kind = collective}, {0});
  finish();
  EXPECT_EQ(lines(0), "# ringside-trace 1\n0 init\n0 compute 200\n0 barrier\n0 finalize\n");
}

TEST_F(Journals, WaitsAreNamedInThePlainestWay) {
  for (int request = 1; request <= 3; ++request) add(0, {.kind = send}, {request, 1, 0, 8});
  add(0, {.kind = completion}, {2, 0, 0, journal::as_posted});
  add(0, {.kind = completion}, {3, 0, 0, journal::as_posted, 1, 0, 0, journal::as_posted});
  EXPECT_THAT(finish().extensions, testing::ElementsAre("waits out of order"));
  EXPECT_THAT(lines(0), HasSubstr("0 wait 0 1 0 skip=1\n0 waitall\n"));
}

TEST_F(Journals, ACopyOfTheWorldIsTheWorldWhileNoMessagesCanMix) {
  on_both({.kind = communicator}, {0, 1});
  on_both({.kind = collective}, {0});
  add(0, {.communicator = 1, .kind = send}, {0, 1, 0, 8});
  EXPECT_THAT(finish().extensions, testing::IsEmpty());
  EXPECT_THAT(lines(0), HasSubstr("0 send 1 0 8 6\n"));
}

TEST_F(Journals, ACopyOfTheWorldStaysApartWhereBothCarryMessages) {
  add(1, {.kind = communicator}, {1});  // so that the ranks number the copy differently
  on_both({.kind = communicator}, {0, 1});
  add(0, {.kind = send}, {0, 1, 0, 4});
  add(0, {.communicator = 1, .kind = send}, {0, 1, 0, 8});
  add(1, {.communicator = 2, .kind = receive}, {0, 0, 0, 8});
  EXPECT_THAT(finish().extensions, testing::ElementsAre("communicators"));
  EXPECT_THAT(lines(0), HasSubstr("0 send 1 0 4 6\n0 comm 1 0-1\n0 send 1 0 8 6 comm=1\n"));
  EXPECT_THAT(lines(1), HasSubstr("1 comm 1 0-1\n1 recv 0 0 8 6 comm=1\n"));
}

TEST_F(Journals, UnrecordedCallsAddUp) {
  on_both({.kind = unrecorded}, {3, 'P', 'u', 't'});
  EXPECT_THAT(finish().unrecorded, testing::ElementsAre(testing::Pair("Put", 6)));
}

TEST_F(Journals, AnUnfinishedRankLeavesTheOldTrace) {
  scratch.write("t", "old");
  add(0, {.kind = end}, {0, 0, 0});
  EXPECT_THAT(error_of([&] { write(); }), HasSubstr("rank 1 stops before MPI_Finalize"));
  EXPECT_FALSE(recording_is_complete(options.journal_folder));
  EXPECT_EQ(contents_of(options.list_path), "old");
}

}  // namespace
}  // namespace ringside
