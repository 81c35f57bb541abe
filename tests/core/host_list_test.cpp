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
}  // namespace ringside
