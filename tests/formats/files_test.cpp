#include <filesystem>

#include "core/text.h"
#include "formats/line_reader.h"
#include "formats/output_file.h"
#include "formats/yaml.h"
#include "support/support.h"

namespace ringside {

TEST(LineReader, EveryLineEndingGivesTheSameLines) {
  const Scratch scratch;
  // Lines of every length make each ending fall on the edge of the buffer somewhere.
  for (const std::string ending : {"\n", "\r\n", "\r"}) {
    std::string saved = "\xEF\xBB\xBF";
    std::string clean;
    for (int i = 0; i < 30000; ++i) {
      const std::string line(i == 100 ? 70000 : i % 4, 'x');
      saved += line + ending;
      clean += line + "\n";
    }
    EXPECT_TRUE(read_text(scratch.write("a", saved + "last"), 1 << 20) == clean + "last\n");
  }
}

TEST(LineReader, ReadsCompressedTextAndRefusesItCutOffOrDamaged) {
  const Scratch scratch;
  for (const std::string packer : {"gzip", "xz", "zstd", "bzip2"}) {
    const std::string packed = run_program({packer, "-c"}, ".", "one\ntwo\n").out;
    EXPECT_EQ(read_text(scratch.write("twice", packed + packed), 100), "one\ntwo\none\ntwo\n");
    const auto refusal = [&](const std::string& bytes) {
      return error_of([&] { read_text(scratch.write("bad", bytes), 100); });
    };
    EXPECT_THAT(refusal(packed.substr(0, packed.size() - 1)), HasSubstr(text("bad: the {} data is cut off", packer)));
    std::string damaged = packed;
    damaged[damaged.size() - 3] ^= 0x55;
    EXPECT_THAT(refusal(damaged), HasSubstr("data is damaged")) << packer;
  }
}

TEST(LineReader, ReadsUtf16InEitherByteOrder) {
  const Scratch scratch;
  // Surrogate pairs at odd places fall across the edges of the chunks that are converted.
  std::string words;
  for (int i = 0; i < 5000; ++i) words += "\u00B5\U0001F600";
  for (const std::string encoding : {"UTF-16LE", "UTF-16BE"}) {
    const std::string wide = run_program({"iconv", "-f", "UTF-8", "-t", encoding}, ".", "\uFEFF" + words + "\r\n").out;
    EXPECT_TRUE(read_text(scratch.write("wide", wide), 1 << 20) == words + "\n") << encoding;
  }
}

TEST(LineReader, NamesWhatItCannotRead) {
  const Scratch scratch;
  const auto refusal = [](const std::string& path) { return error_of([&] { read_text(path, 10); }); };
  EXPECT_THAT(refusal(scratch.path("none")), HasSubstr("none: cannot be opened: No such file"));
  EXPECT_THAT(refusal(scratch.path()), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal(scratch.write("wide", "\xFF\xFEx")), HasSubstr("wide: the UTF-16 text is cut off"));
  EXPECT_THAT(refusal(scratch.write("a.zip", "PK\3\4")), HasSubstr("a.zip: this is an archive"));
  EXPECT_THAT(refusal(scratch.write("big", "12345\n123456\n")), HasSubstr("big:2: the file is larger than the limit"));
}

TEST(OutputFile, KeepsTheOldFileUntilTheNewIsComplete) {
  const Scratch scratch;
  const std::string path = scratch.write("out", "old");
  OutputFile(path).write("abandoned");
  EXPECT_EQ(contents_of(path), "old");
  write_file(path, "new");
  EXPECT_EQ(contents_of(path), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

TEST(OutputFile, ReportsAFullDisk) {
  EXPECT_THAT(error_of([] { write_file("/dev/full", "x"); }), HasSubstr("cannot be written: No space left"));
}

TEST(Yaml, ExpandsMergesAndKeepsLines) {
  const Yaml root = parse_yaml("base: &b {x: 1, y: 2}\nOther:\n  <<: *b\n  y: 3\n", "f");
  EXPECT_EQ(root.at("other").at("x").integer(0, 9), 1);
  EXPECT_EQ(root.at("other").at("y").place, (Place{"f", 4}));
  EXPECT_EQ(error_of([&] { root.expect_keys({"base", "others"}); }),
            "f:2: unknown key 'Other'; did you mean 'others'?");
}

TEST(Yaml, RefusesWhatWouldBeMisreadOrExplode) {
  const auto refusal = [](const std::string& source) { return error_of([&] { parse_yaml(source, "f"); }); };
  EXPECT_THAT(refusal("# nothing\n"), HasSubstr("empty"));
  EXPECT_THAT(refusal("a: 1\na: 2\n"), HasSubstr("f:2: the key 'a' is repeated"));
  EXPECT_THAT(refusal("a:\n\tb: 1\n"), HasSubstr("f:2: the line is indented with a tab"));
  EXPECT_THAT(refusal("a: 1\n---\nb: 1\n"), HasSubstr("second YAML document"));
  EXPECT_THAT(refusal("a: [1\n"), HasSubstr("not valid YAML"));
  EXPECT_THAT(refusal(",\n"), HasSubstr("f:1: not valid YAML"));
  EXPECT_THAT(refusal("{a: 1}\n, b\n"), HasSubstr("f:2: not valid YAML"));
  EXPECT_THAT(refusal("a: &a [*a]\n"), HasSubstr("nested deeper than the limit"));
  std::string bomb = "k0: &k0 " + std::string(10000, 'x') + "\n";
  for (int i = 1; i < 30; ++i) bomb += text("k{0}: &k{0} [*k{1}, *k{1}]\n", i, i - 1);
  EXPECT_THAT(refusal(bomb), HasSubstr("aliases expanded"));
}

}  // namespace ringside
