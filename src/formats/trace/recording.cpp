#include "formats/trace/recording.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <filesystem>
#include <span>
#include <unordered_map>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "formats/output_file.h"
#include "formats/trace/extension.h"
#include "formats/trace/journal_reader.h"
#include "formats/trace/recorded_communicators.h"

namespace ringside {
namespace {

/// Source, tag and bytes, by request: what is known only once a request has completed.
using RequestOutcomes = std::vector<std::array<std::int64_t, 3>>;

RequestOutcomes read_request_outcomes(JournalReader reader) {
  RequestOutcomes outcomes;
  while (reader.next()) {
    for (std::size_t at = 0; reader.entry.kind == journal::Kind::completion && at < reader.values.size(); at += 4) {
      const std::size_t request = reader.values[at];
      if (request >= outcomes.size()) outcomes.resize(request + 1, {0, 0, journal::as_posted});
      outcomes[request] = {reader.values[at + 1], reader.values[at + 2], reader.values[at + 3]};
    }
  }
  return outcomes;
}

/// Writes one rank's lines. It keeps the pending requests as a replay will, to name each in the plainest way.
class RecordedRank {
 public:
  RecordedRank(int rank, const RecordingOptions& options, const RecordedCommunicators& communicators,
               Recording& recording, OutputFile& output)
      : rank_(rank), options_(options), communicators_(communicators), recording_(recording), output_(output) {}

  void write() {
    outcomes_ = read_request_outcomes(JournalReader(options_.journal_folder, rank_));
    output_.write(extension_header(!options_.flops_per_second) + "\n");
    write_action("init");
    for (JournalReader reader(options_.journal_folder, rank_); reader.next();) {
      compute_nanoseconds_ += reader.entry.compute_nanoseconds;
      write_entry(reader.entry, reader.values);
    }
    write_action("finalize");
  }

 private:
  using Values = std::span<const std::int64_t>;

  void write_entry(const journal::Entry& entry, Values values) {
    using enum journal::Kind;
    switch (entry.kind) {
      case send:
        return write_posting("send", entry, values);
      case ssend:
        return write_posting("ssend", entry, values);
      case bsend:
        return write_posting("bsend", entry, values);
      case receive:
        return write_posting("recv", entry, values);
      case probe:
        recording_.extensions.insert("probes");
        return write_action(text("probe {} {}{}", values[0], values[1], communicator_suffix(entry)));
      case collective:
        return write_collective(entry, values);
      case completion:
        return write_waits(values);
      default:
        return;
    }
  }

  void write_line(std::string_view words) { output_.write(text("{} {}\n", rank_, words)); }

  void write_action(std::string_view words) {
    const auto nanoseconds = static_cast<double>(std::exchange(compute_nanoseconds_, 0));
    const double flops = std::round(nanoseconds * (options_.flops_per_second.value_or(1e9) / 1e9));
    if (flops > 0) write_line(text("compute {:.0f}", flops));
    recording_.compute_seconds += nanoseconds / 1e9 / recording_.ranks;
    ++recording_.actions;
    write_line(words);
  }

  /// Declares the entry's communicator at its first use.
  std::string communicator_suffix(const journal::Entry& entry) {
    const std::uint32_t number = communicators_.number(rank_, entry.communicator);
    if (number == 0) return "";
    if (declared_.insert(number).second) {
      recording_.extensions.insert("communicators");
      write_line(text("comm {} {}", number, communicators_.members(number)));
    }
    return text(" comm={}", number);
  }

  void write_posting(std::string_view name, const journal::Entry& entry, Values values) {
    const std::int64_t request = values[0];
    Values message = values.subspan(1);
    if (request < std::ssize(outcomes_) && outcomes_[request][2] != journal::as_posted) message = outcomes_[request];
    if (message[2] == journal::cancelled) return;
    if (entry.kind == journal::Kind::ssend) recording_.extensions.insert("synchronous sends");
    if (entry.kind == journal::Kind::bsend) recording_.extensions.insert("buffered sends");
    const std::string suffix = communicator_suffix(entry);
    write_action(text("{}{} {} {} {} 6{}", request == 0 ? "" : "i", name, message[0], message[1], message[2], suffix));
    if (request == 0) return;
    const bool receives = entry.kind == journal::Kind::receive;
    add_pending(request, text("wait {} {} {}{}", receives ? message[0] : rank_, receives ? rank_ : message[0],
                              message[1], suffix));
  }

  void write_collective(const journal::Entry& entry, Values values) {
    const std::int64_t request = values[0];
    std::string words = text("{}{}", request == 0 ? "" : "i", collective_syntax(entry.collective).name);
    for (const std::int64_t value : values.subspan(1)) words.append(" ").append(std::to_string(value));
    write_action(words + communicator_suffix(entry));
    if (request == 0) return;
    recording_.extensions.insert("non-blocking collectives");
    add_pending(request, "wait_collective");
  }

  void add_pending(std::int64_t request, const std::string& wait) {
    pending_[wait].push_back(request);
    waits_.emplace(request, wait);
  }

  void write_waits(Values values) {
    std::vector<std::int64_t> requests;
    for (std::size_t at = 0; at < values.size(); at += 4) {
      if (waits_.contains(values[at])) requests.push_back(values[at]);
    }
    if (requests.size() > 1 && requests.size() == waits_.size() && !pending_.contains("wait_collective")) {
      write_action("waitall");
      waits_ = {};
      pending_ = {};
      return;
    }
    std::sort(requests.begin(), requests.end());
    for (const std::int64_t request : requests) {
      const std::string wait = std::move(waits_.extract(request).mapped());
      std::deque<std::int64_t>& alike = pending_[wait];
      const auto place = std::lower_bound(alike.begin(), alike.end(), request);
      if (place != alike.begin()) recording_.extensions.insert("waits out of order");
      write_action(place == alike.begin() ? wait : text("{} skip={}", wait, place - alike.begin()));
      alike.erase(place);
      if (alike.empty()) pending_.erase(wait);
    }
  }

  int rank_;
  const RecordingOptions& options_;
  const RecordedCommunicators& communicators_;
  Recording& recording_;
  OutputFile& output_;
  RequestOutcomes outcomes_;
  std::int64_t compute_nanoseconds_ = 0;  // not yet written
  std::set<std::uint32_t> declared_;
  std::unordered_map<std::int64_t, std::string> waits_;                // the line that waits for a pending request
  std::unordered_map<std::string, std::deque<std::int64_t>> pending_;  // the requests that such a line may mean
};

void survey_journal(int rank, JournalReader reader, RecordedCommunicators& communicators, Recording& recording) {
  using enum journal::Kind;
  while (reader.next()) {
    const journal::Kind kind = reader.entry.kind;
    const std::vector<std::int64_t>& values = reader.values;
    if (kind == communicator) {
      communicators.add(rank, values);
    } else if (kind == unrecorded) {
      recording.unrecorded[std::string(values.begin() + 1, values.end())] += values[0];
    } else if (kind == end) {
      recording.elapsed_seconds = std::max(recording.elapsed_seconds, static_cast<double>(values[0]) / 1e9);
      recording.failed_polls += values[1];
      recording.several_threads |= values[2] != 0;
    } else if (kind == collective) {
      if (values[0] != 0) communicators.note_background(rank, reader.entry.communicator);
    } else if (kind != completion) {
      communicators.note_matching(rank, reader.entry.communicator);
    }
  }
}

}  // namespace

bool recording_is_complete(const std::string& journal_folder) {
  try {
    for (int rank = 0, ranks = 1; rank < ranks; ++rank) {
      JournalReader reader(journal_folder, rank);
      while (reader.next()) ranks = reader.ranks;
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Recording write_recording(const RecordingOptions& options) {
  Recording recording{.ranks = JournalReader(options.journal_folder, 0).ranks};
  RecordedCommunicators communicators;
  for (int rank = 0; rank < recording.ranks; ++rank) {
    survey_journal(rank, JournalReader(options.journal_folder, rank), communicators, recording);
  }
  communicators.merge_copies_of_world();

  // The files are moved into place only once all are whole, so that a full disk leaves an earlier trace as it was.
  const auto draft_path = [&](int rank) { return text("{}/rank-{}.txt", options.journal_folder, rank); };
  const auto rank_path = [&](int rank) { return text("{}/rank-{}.txt", options.rank_folder, rank); };
  OutputFile list(options.list_path);
  for (int rank = 0; rank < recording.ranks; ++rank) {
    OutputFile output(draft_path(rank));
    RecordedRank(rank, options, communicators, recording, output).write();
    output.commit();
    list.write(rank_path(rank) + "\n");
  }
  std::filesystem::create_directory(options.rank_folder);
  list.commit();
  for (int rank = 0; rank < recording.ranks; ++rank) std::filesystem::rename(draft_path(rank), rank_path(rank));
  // An earlier recording here may have had more ranks.
  int stale = recording.ranks;
  while (std::filesystem::remove(rank_path(stale))) ++stale;
  return recording;
}

}  // namespace ringside
