#include <array>
#include <filesystem>

#include "formats/logs/samples.h"
#include "formats/plans/manifest_file.h"

namespace ringside {
namespace {

using FilesByName = std::map<std::string, std::string>;

std::string packed_with(const std::string& packer, const std::string& contents) {
  return run_program({packer, "-c"}, ".", contents).out;
}

Logs logs_in_folder(const FilesByName& files) {
  const Scratch scratch;
  for (const auto& [name, contents] : files) scratch.write(name, contents);
  return read_logs({scratch.path()});
}

/// `command` is followed by the files' names, and prints the archive.
std::string archive_of(std::vector<std::string> command, const FilesByName& files) {
  const Scratch scratch;
  for (const auto& [name, contents] : files) {
    scratch.write(name, contents);
    command.push_back(name);
  }
  return run_program(command, scratch.path()).out;
}

bool has_lost_something(const Logs& logs) {
  return std::any_of(logs.runs.begin(), logs.runs.end(), [](const Run& run) { return run.status != RunStatus::ok; }) ||
         std::any_of(logs.notes.begin(), logs.notes.end(), [](auto& note) { return note.severity == Severity::error; });
}

/// However `packed` is cut, it is refused, or shows its loss, or has all its rows. Gives the most rows in a run with a
/// loss.
std::size_t expect_no_cut_unseen(const std::string& packed, std::size_t step) {
  const std::vector<std::string> whole = outlines(logs_in(packed));
  std::size_t most_rows = 0;
  for (std::size_t size = 0; size < packed.size(); size += step) {
    Logs logs;
    if (error_of([&] { logs = logs_in(packed.substr(0, size)); }) != "no error") continue;
    if (!has_lost_something(logs)) {
      EXPECT_EQ(outlines(logs), whole) << size;
    } else {
      most_rows = std::max(most_rows, logs.runs.at(0).rows.size());
    }
  }
  return most_rows;
}

TEST(PackedLog, ReadsLikeAPlainOne) {
  for (const std::string packer : {"gzip", "xz", "zstd", "bzip2"})
    EXPECT_THAT(outlines(logs_in(packed_with(packer, nccl_sample))), ElementsAre(nccl_outline)) << packer;
  for (const std::string encoding : {"UTF-16", "UTF-16LE", "UTF-16BE"}) {
    const std::string wide = run_program({"iconv", "-t", encoding}, ".", with_each(nccl_sample, "\n", "\r\n")).out;
    EXPECT_THAT(outlines(logs_in(packed_with("gzip", wide))), ElementsAre(nccl_outline)) << encoding;
  }
}

TEST(PackedLog, IsReadAsFarAsItGoes) {
  for (const std::string& log :
       {nccl_sample, osu_sample, imb_sample, std::string("bytes,time_us\n8,1.25\n16,2.25\n")}) {
    for (const std::string packer : {"gzip", "xz"})
      EXPECT_EQ(expect_no_cut_unseen(packed_with(packer, log), 1), 2) << packer << log;
  }
}

TEST(PackedLog, WithoutItsTrailerIsWholeOnlyAfterAFooter) {
  for (const std::string packer : {"gzip", "xz", "zstd", "bzip2"}) {
    for (const std::string& log : {nccl_sample, imb_sample, osu_sample}) {
      const std::string packed = packed_with(packer, log);
      const Logs logs = logs_in(packed.substr(0, packed.size() - 3));
      EXPECT_EQ(logs.runs.at(0).status, log == osu_sample ? RunStatus::truncated : RunStatus::ok) << packer << log;
    }
  }
}

TEST(LogArchive, IsReadLikeAFolder) {
  const FilesByName files = {{"d/a.log", nccl_sample},
                             {"d/b.log.xz", packed_with("xz", nccl_sample)},
                             {"d/c.log", ""},
                             {"d/e.zip", archive_of({"zip", "-q", "-"}, {{"e.log", nccl_sample}})},
                             {"d/.hidden/a.log", nccl_sample},
                             {"README", "What we ran.\n"}};
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"tar", "c"}, {"tar", "cJ"}, {"zip", "-q", "-"}}) {
    const Logs logs = logs_in(archive_of(command, files), {}, "all");
    ASSERT_EQ(outlines(logs), outlines(logs_in_folder(files))) << command[1];
    ASSERT_THAT(outlines(logs), ElementsAre(nccl_outline, nccl_outline, HasSubstr("failed"), nccl_outline));
    EXPECT_THAT(logs.runs[3].place.file, ::testing::EndsWith("all/d/e.zip/e.log"));
  }
  EXPECT_THAT(refusal_of(archive_of({"tar", "c"}, {{"a", "words\n"}})),
              HasSubstr("the archive holds no benchmark log"));
}

TEST(LogArchive, GoesOnIntoATarThatWasAppended) {
  const std::string both =
      archive_of({"tar", "c"}, {{"a.log", nccl_sample}}) + archive_of({"tar", "c"}, {{"b.log", nccl_preamble}});
  EXPECT_THAT(outlines(logs_in(both)), ElementsAre(nccl_outline, HasSubstr("truncated")));
}

TEST(LogArchive, ShowsThatAZipWasAppended) {
  const std::string zip = archive_of({"zip", "-q", "-"}, {{"a.log", nccl_sample}});
  const Logs logs = logs_in(zip + zip);
  EXPECT_THAT(warnings_in(logs), ElementsAre("file-unreadable:0"));
  EXPECT_THAT(logs.notes.at(0).message, HasSubstr("a second zip archive follows"));
}

TEST(LogArchive, ShowsThatItIsCutOff) {
  const FilesByName files = {{"a.log", osu_sample}, {"b.log", nccl_sample}};
  EXPECT_EQ(expect_no_cut_unseen(archive_of({"tar", "c", "-b1"}, files), 32), 2);
  EXPECT_EQ(expect_no_cut_unseen(archive_of({"tar", "cz"}, files), 3), 2);
  EXPECT_EQ(expect_no_cut_unseen(archive_of({"zip", "-q", "-"}, files), 3), 2);
}

TEST(LogArchive, HoldsARunFolderAgainstItsManifest) {
  Manifest manifest{.name = "plan", .hosts = {{"a1"}}};
  for (const std::string id : {"done", "lost", "planned"})
    manifest.cases.push_back(
        {.id = id, .hosts = manifest.hosts, .state = id == "planned" ? CaseState::planned : CaseState::finished});
  const Logs logs = logs_in(archive_of({"tar", "c"}, {{"r/manifest.json", manifest_text(manifest)},
                                                      {"r/logs/done.log", nccl_sample},
                                                      {"r/logs/done.1.log", nccl_preamble}}));
  EXPECT_THAT(outlines(logs), ElementsAre(nccl_outline, HasSubstr("failed"), HasSubstr("failed")));
  EXPECT_THAT(warnings_in(logs), ElementsAre("cases-missing:0", "threshold-not-checked:0"));
}

TEST(LogFolder, NeverSkipsAJobThatLeftNoResults) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"alpha.log", "bravo.log", ""},
      {"alpha.log.gz", "bravo.log", "waiting for resources\n"},
      {"slurm-99.out", "slurm-100.out", std::string(4096, '\0')},
      {"run1.txt", "run2.txt", "starting\n"},
      {"n1.log", "n2.log", "Failed to find a driver.\n\n  See its manual.\n"},
      {"monday/output", "tuesday/output", "\n"},
      {"job.o17", "job.o18", std::string("\1\2\0\3", 4)},
  };
  for (const auto& [good, dead, contents] : cases) {
    const Logs logs = logs_in_folder({{good, nccl_sample}, {dead, contents}});
    ASSERT_EQ(logs.runs.size(), 2) << dead;
    const ringside::Run& run = logs.runs[logs.runs[0].rows.empty() ? 0 : 1];
    EXPECT_EQ(run.status, RunStatus::failed) << dead;
    EXPECT_THAT(value_of(run.facts, Topic::failure), HasSubstr("unlike the logs beside it"));
  }
  for (const std::string& damaged : {std::string("\x1F\x8B"), std::string("\x1F\x8B damaged data")}) {
    const Logs logs = logs_in_folder({{"a.log", nccl_sample}, {"b.gz", damaged}});
    EXPECT_THAT(warnings_in(logs), ElementsAre("file-unreadable:0"));
    EXPECT_TRUE(has_lost_something(logs));
  }
}

TEST(LogFolder, SkipsWhatIsNoLog) {
  const Logs logs = logs_in_folder({{"job1.out", nccl_sample},
                                    {"job1.err", ""},
                                    {"job2.err", ""},
                                    {".gitkeep", ""},
                                    {"build.out", "make: Nothing to be done\n"},
                                    {"job.sh", "#!/bin/sh\nsrun all_reduce_perf\n"},
                                    {"hosts.txt", "a1\nb2\n"},
                                    {"all_reduce_perf", std::string("\177ELF\2\1\1\0\n", 9) + nccl_sample},
                                    {"README.md", "Expect:\n```\n" + osu_sample + "```\n"},
                                    {"results.md", "We saw:\n" + nccl_heading + nccl_table},
                                    {"summary.md", "| size | time_us |\n|-|-|\n| 8 | 1.5 |\n"}});
  EXPECT_THAT(outlines(logs), ElementsAre(nccl_outline));
  EXPECT_THAT(warnings_in(logs), IsEmpty());
  EXPECT_THAT(logs.notes.back().message, HasSubstr("Skipped 9 files"));
}

TEST(LogFolder, ReadsALogThatWasPastedIntoADocument) {
  for (const std::string name : {"ticket.md", "README.md"})
    EXPECT_THAT(outlines(logs_in_folder({{name, "It is slow:\n\n```text\n" + nccl_sample + "```\n"}})),
                ElementsAre(nccl_outline));
}

TEST(LogFolder, FollowsLinksToOtherFoldersOnce) {
  const Scratch scratch;
  for (const char* name : {"results/monday/a.log", "elsewhere/b.log", "unrelated.log"})
    scratch.write(name, nccl_sample);
  for (const auto& [link, target] : FilesByName{{"results/rack", "../elsewhere"},
                                                {"results/rack-again", "../elsewhere"},
                                                {"results/latest", "monday"},
                                                {"results/up", ".."},
                                                {"elsewhere/back", "../results"}})
    std::filesystem::create_directory_symlink(target, scratch.path(link));
  std::vector<std::string> files;
  for (const ringside::Run& run : read_logs({scratch.path("results")}).runs) files.push_back(run.place.file);
  EXPECT_THAT(files, ElementsAre(scratch.path("results/monday/a.log"), scratch.path("results/rack/b.log")));
}

TEST(LogArchive, LosesNoLogBehindALinkOrAboveItsFolder) {
  const Scratch scratch;
  scratch.write("d/n1.log", nccl_sample);
  scratch.write("n2.log", nccl_sample);
  std::filesystem::create_symlink("n1.log", scratch.path("d/latest.log"));
  std::filesystem::create_symlink("../n2.log", scratch.path("d/n2.log"));
  EXPECT_THAT(outlines(logs_in(run_program({"tar", "c", "d"}, scratch.path()).out)),
              ElementsAre(nccl_outline, HasSubstr("failed")));
  EXPECT_THAT(outlines(logs_in(run_program({"zip", "-q", "-", "n1.log", "../n2.log"}, scratch.path("d")).out)),
              ElementsAre(nccl_outline, nccl_outline));
}

}  // namespace
}  // namespace ringside
