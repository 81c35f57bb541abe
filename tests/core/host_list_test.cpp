#include "core/host_list.h"

#include "support/support.h"

namespace ringside {
namespace {

TEST(HostList, ExpandsRangesAndKeepsLeadingZeros) {
  EXPECT_THAT(expand_host_list("a,gpu[08-10,2],r[1-2]n[3-4]x"),
              testing::ElementsAre("a", "gpu08", "gpu09", "gpu10", "gpu2", "r1n3x", "r1n4x", "r2n3x", "r2n4x"));
}

TEST(HostList, RefusesWhatIsMalformedOrHuge) {
  for (const char* list : {"a[1-", "a[3-1]", "a[x]", "a[0-999999999999]", "a[1-1000]b[1-1000]"})
    EXPECT_THROW(expand_host_list(list), InputError) << list;
}

}  // namespace
TEST(HostList, CompactsIntoWhatExpandsAgain) {
  EXPECT_EQ(compact_host_list(in_host_order({"n10", "n9", "gpu-003", "login", "gpu-017", "gpu-004", "n9", "x1-ib"})),
            "gpu-[003-004,017],login,n[9-10],x1-ib");
  const std::vector<std::string> odd = {"a",    "a0",           "a1", "a02", "a3", "a099",
                                        "a100", "a12345678901", "b2", "a2",  "7",  "8"};
  EXPECT_EQ(expand_host_list(compact_host_list(odd)), odd);
}

}  // namespace ringside
