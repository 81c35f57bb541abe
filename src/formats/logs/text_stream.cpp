#include "formats/logs/text_stream.h"

#include <algorithm>
#include <array>
#include <utility>

namespace ringside {
namespace {

constexpr std::array table_readers = {
    nccl_tests_reader,
    osu_reader,
    imb_reader,
    ringside_bench_reader,
};

}  // namespace

TextStream::TextStream(const LogOptions& options, const std::string& file_name)
    : file_{.options = options, .place = {file_name}}, job_(file_) {
  readers_.reserve(table_readers.size());
  for (const auto make : table_readers) readers_.push_back(make(file_));
  current_ = readers_.front().get();
}

bool TextStream::offer(std::string_view line) {
  if (current_->take(line)) return true;
  file_.previous_reader = current_;
  const auto taker = std::find_if(readers_.begin(), readers_.end(), [&](const std::unique_ptr<TableReader>& reader) {
    return reader.get() != current_ && reader->take(line);
  });
  TableReader* const unfinished = std::exchange(file_.previous_reader, nullptr);
  if (taker == readers_.end()) return false;
  if (unfinished != nullptr) unfinished->finish();
  current_ = taker->get();
  return true;
}

LineKind TextStream::take(std::string_view line, std::int64_t number) {
  file_.place.line = number;
  BareLine bare = without_prefixes(line, scratch_);
  const bool blank = bare.words.empty();
  job_.take_debug_output(bare);
  if (bare.words.empty()) return blank ? LineKind::other : LineKind::debug;
  const BareLine own = unknown_prefix_.without(bare);
  file_.launcher_rank = own.rank;
  if (!own.words.empty() && offer(own.words)) return LineKind::table;
  job_.take(line, bare);
  return LineKind::other;
}

Logs TextStream::finish(const LogSource& source) {
  const bool whole = file_.run_is_complete && !source.is_cut_inside_line();
  current_->finish();
  job_.finish();
  if (source.cut() && !whole && !file_.logs.runs.empty()) mark_as_cut(file_.logs.runs.back(), *source.cut());
  return std::move(file_.logs);
}

}  // namespace ringside
