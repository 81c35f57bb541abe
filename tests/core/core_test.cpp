#include <filesystem>
#include <map>
#include <random>
#include <sstream>

#include "core/collective.h"
#include "core/error.h"
#include "core/flat_map.h"
#include "core/parallel.h"
#include "core/text.h"
#include "support/support.h"

namespace ringside {

TEST(Layers, AFolderIncludesOnlyThoseAboveIt) {
  const std::vector<std::string> layers = {"core",     "records", "hardware", "schedules", "engine", "libraries",
                                           "workload", "execute", "formats",  "analysis",  "launch", "report",
                                           "commands", "api",     "cli",      "python",    "mpi"};
  const auto layer_of = [&](const std::string& path) {
    return std::find(layers.begin(), layers.end(), path.substr(0, path.find('/'))) - layers.begin();
  };
  const std::filesystem::path root = project_path("src");
  int includes = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(root)) {
    if (file.path().extension() != ".h" && file.path().extension() != ".cpp") continue;
    const std::string name = file.path().lexically_relative(root);
    ASSERT_LT(layer_of(name), std::ssize(layers)) << name << " is in no known layer";
    std::istringstream lines(contents_of(file.path()));
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("#include \"") || line.starts_with("#include \"ringside/")) continue;
      ++includes;
      EXPECT_LE(layer_of(line.substr(line.find('"') + 1)), layer_of(name)) << name << ": " << line;
    }
  }
  EXPECT_GT(includes, 100);
}

TEST(CollectiveNames, AcceptOtherToolsSpellings) {
  for (const char* name : {"all_reduce", "all_reduce_perf", "AllReduce", "MPI_Allreduce", "osu_allreduce"}) {
    EXPECT_EQ(find_collective(name), Collective::allreduce) << name;
  }
  EXPECT_EQ(parse_collective("bcast"), Collective::broadcast);
  EXPECT_THAT(error_of([] { parse_collective("alreduce"); }), HasSubstr("did you mean 'allreduce'?"));
}

TEST(Text, ShortensListsOfNumbers) {
  EXPECT_EQ(as_ranges({0, 1, 2, 3, 7}), "0-3, 7");
  EXPECT_EQ(counted(1024, "rank"), "1,024 ranks");
  EXPECT_EQ(with_commas(-123456), "-123,456");
}

TEST(FlatMap, BehavesLikeAMap) {
  struct Key {
    int value = -1;
    std::uint64_t bits() const { return value / 4; }  // collides on purpose
    bool operator==(const Key&) const = default;
  };
  FlatMap<Key, int> table;
  std::map<int, int> expected;
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    const Key key{static_cast<int>(random() % 300)};
    const auto [slot, is_new] = table.insert(key);
    ASSERT_EQ(is_new, !expected.contains(key.value));
    if (is_new) {
      slot->value = expected[key.value] = i;
    } else {
      ASSERT_EQ(slot->value, expected[key.value]);
      table.erase(slot);
      expected.erase(key.value);
      ASSERT_EQ(table.find(key), nullptr);
    }
  }
}

TEST(Parallel, ReportsTheErrorOfTheLowestIndex) {
  std::vector<int> done(50);
  const auto work = [&](std::size_t i) {
    if (i >= 40) throw InputError(text("{}", i));
    done[i] = 1;
  };
  EXPECT_EQ(error_of([&] { parallel_for(done.size(), work); }), "40");
  EXPECT_EQ(std::count(done.begin(), done.end(), 1), 40);
}

}  // namespace ringside
