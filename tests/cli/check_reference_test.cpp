// The reference data's inputs whose right verdict or cause is known.
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "support/support.h"

namespace ringside {
namespace {

Ended run_in_data_folder(const std::string& folder, std::string_view line) {
  std::vector<std::string> words;
  for (const std::string_view word : split_blanks(line)) words.emplace_back(word);
  return run_ringside(words, data_path(folder));
}

TEST(KnownVerdicts, EachMisjudgedInputEndsAsItShould) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const std::string cases = contents_of(data_path("misjudged/cases.csv"));
  int count = 0;
  for (const std::string_view line : split(cases, '\n')) {
    if (!line.starts_with("check ") && !line.starts_with("compare ")) continue;
    const std::vector<std::string_view> cells = split(line, ',');
    EXPECT_THAT(split_blanks(cells.at(1)),
                testing::Contains(std::to_string(run_in_data_folder("misjudged", cells[0]).status)))
        << line;
    ++count;
  }
  EXPECT_GT(count, 20);
}

TEST(KnownVerdicts, TheTrueCauseOfEachFieldCaseComesFirst) {
  SKIP_WITHOUT_REFERENCE_DATA();
  const struct {
    const char* folder;
    int status;
    const char* code;  // of the first finding after those that say what happened
    const char* words;
    const char* options = "";
  } cases[] = {
      {"watchdog-rank-absent", 1, "rank-absent", "rank 0"},
      {"traceback-no-interface", 1, "connection-failed", "NCCL_SOCKET_IFNAME"},
      {"container-private-address", 1, "connection-failed", "private bridge"},
      {"memlock-register", 1, "registration-failed", "ulimit -l"},
      {"imex-missing", 1, "imex-missing", "IMEX"},
      {"cumem-host-no-p2p", 1, "cumem-host-failed", "NCCL_CUMEM_HOST_ENABLE=0"},
      {"nccl-older-than-gpu", 1, "build-mismatch", "Upgrade NCCL"},
      {"rccl-ipc-legacy", 1, "ipc-failed", "HSA_ENABLE_IPC_MODE_LEGACY"},
      {"efa-security-group", 1, "libfabric-failed", "security group"},
      {"rails-not-routed", 1, "connection-failed", "NCCL_CROSS_NIC=0"},
      {"dmabuf-unsupported", 1, "registration-failed", "NCCL_DMABUF_ENABLE=0"},
      {"open-files", 1, "process-limit", "ulimit -n"},
      {"iommu-wrong-data", 1, "p2p-corrupts", "IOMMU"},
      {"mpi-tcp-before-start", 1, "mpi-failed", "btl_tcp_if_include"},
      {"grace-gdr-default", 1, "gdr-off", "NCCL_NET_GDR_LEVEL"},
      {"acs-halves-one-nic", 1, "suspects", "ACS", "--machine dgx-a100 --set nics=1"},
      {"osu-bw-threshold", 1, "suspects", "UCX", "--min-busbw 8GB/s"},
      {"healthy-8-rtx5090", 0, "through-host-memory", "normal"},
      {"healthy-gb200-20-racks", 0, "as-expected", "Healthy machines differ that much",
       "--machine gb200-nvl72 --ranks 1440 --nodes 360"},
      {"markdown-table-h200", 0, "as-expected", "busbw", "--machine dgx-h100 --collective allreduce --ranks 8"},
      {"tags-inside-rows", 1, "bandwidth-dip", "at 32 MiB, but only", "--ranks 24 --nodes 3"},
  };
  for (const auto& [folder, status, code, words, options] : cases) {
    SCOPED_TRACE(folder);
    const Ended ended = run_in_data_folder(text("field/{}", folder), text("check run.log --format json {}", options));
    EXPECT_EQ(ended.status, status);
    nlohmann::json findings = nlohmann::json::parse(ended.out).at("findings");
    while (testing::Value(findings.at(0).at("code").get<std::string>(),
                          testing::AnyOf("run-failed", "wrong-data", "below-expected", "below-threshold")))
      findings.erase(0);
    EXPECT_EQ(findings[0].at("code"), code);
    EXPECT_THAT(findings[0].dump(), HasSubstr(words));
  }
}

}  // namespace
}  // namespace ringside
