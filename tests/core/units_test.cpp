#include "core/units.h"

#include "support/support.h"

namespace ringside {

TEST(Units, SizesArePowersOf1024) {
  EXPECT_EQ(parse_size("16G"), 1ULL << 34);
  EXPECT_EQ(parse_size(" 1.5 kib"), 1536U);
  EXPECT_EQ(parse_size("0"), 0U);
  for (const char* bad : {"", "-1", "1.5", "nan", "4Q", "1e30", "K"}) {
    EXPECT_THAT(error_of([&] { parse_size(bad); }), HasSubstr("size")) << bad;
  }
}

TEST(Units, SizesComeAsListsOrRanges) {
  EXPECT_THAT(parse_sizes("1K, 256K"), testing::ElementsAre(1024, 262144));
  EXPECT_THAT(parse_sizes("8:200:4"), testing::ElementsAre(8, 32, 128));
  EXPECT_THAT(parse_sizes("0:2:2"), testing::ElementsAre(0, 1, 2));
  EXPECT_THAT(error_of([] { parse_sizes("8:1K:1"); }), HasSubstr("FACTOR above 1"));
}

TEST(Units, BandwidthsNeedAnUnambiguousUnit) {
  EXPECT_EQ(parse_bandwidth("400Gb/s"), 50e9);
  EXPECT_EQ(parse_bandwidth("400 Gbps"), 50e9);
  EXPECT_EQ(parse_bandwidth("50GB/s"), 50e9);
  EXPECT_EQ(parse_bandwidth("1KiB/s"), 1024);
  for (const char* bad : {"400", "400G", "400gb/s", "-1GB/s"}) {
    EXPECT_THAT(error_of([&] { parse_bandwidth(bad); }), HasSubstr("50GB/s (bytes) or 400Gb/s (bits)")) << bad;
  }
}

TEST(Units, TimesNeedAUnit) {
  EXPECT_DOUBLE_EQ(parse_seconds("2.5us"), 2.5e-6);
  EXPECT_EQ(parse_seconds("0"), 0);
  EXPECT_EQ(parse_seconds("01:30:00"), 5400);
  EXPECT_THAT(error_of([] { parse_seconds("5"); }), HasSubstr("unit"));
}

TEST(Units, AreShownInTheLargestUnitThatFits) {
  EXPECT_EQ(format_bytes(1536), "1.5 KiB");
  EXPECT_EQ(format_seconds(0.99999e-3), "1 ms");
  EXPECT_EQ(format_seconds(535164.5), "535164 s");
  EXPECT_EQ(format_bandwidth(48.9e9), "48.9 GB/s");
}

}  // namespace ringside
