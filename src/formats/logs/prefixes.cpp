#include "formats/logs/prefixes.h"

#include <algorithm>
#include <cctype>

#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

constexpr std::size_t longest_prefix = 200;

int rank_in_prefix(std::string_view digits) {
  return static_cast<int>(std::clamp<std::int64_t>(to_integer(digits).value_or(0), 0, most_ranks));
}

/// Copies a line without its colour codes, and with plain spaces for the no-break spaces of a web page.
void copy_plain(std::string_view line, std::string& plain) {
  plain.clear();
  while (!line.empty()) {
    if (scan::skip(line, "\x1b[")) {
      const std::size_t letter = line.find_first_not_of("0123456789;?");
      line.remove_prefix(letter == std::string_view::npos ? line.size() : letter + 1);
    } else if (scan::skip(line, "\x1b(B")) {
      continue;  // part of `tput sgr0`
    } else if (scan::skip(line, "\xC2\xA0")) {
      plain += ' ';
    } else {
      plain += line.front();
      line.remove_prefix(1);
    }
  }
}

struct MpiTag {
  std::size_t begin = std::string_view::npos;
  std::size_t end = 0;
  int rank = 0;
};

/// The first of Open MPI's "[JOB,RANK]<stdout>:".
MpiTag find_mpi_tag(std::string_view line) {
  if (line.find('<') == std::string_view::npos) return {};  // far quicker than the search below
  const std::size_t close = line.find("]<std");
  constexpr std::size_t tail = std::string_view("]<stdout>:").size();
  if (close == std::string_view::npos || !line.substr(close).substr(0, tail).ends_with(">:")) return {};
  const std::size_t open = line.rfind('[', close);
  if (open == std::string_view::npos) return {};
  return {open, std::min(close + tail, line.size()), rank_in_prefix(scan::after(line.substr(open, close - open), ","))};
}

bool is_time_stamp(std::string_view word) {
  const bool date = word.size() >= 10 && scan::leading_digits(word).size() == 4 && word[4] == '-' && word[7] == '-';
  const bool time = word.size() >= 8 && scan::leading_digits(word).size() == 2 && word[2] == ':' && word[5] == ':';
  return (date || time) && word.find_first_not_of("0123456789-+:.,TZ") == std::string_view::npos;
}

/// Removes one prefix; false if there is none.
bool drop_prefix(BareLine& line) {
  std::string_view rest = trim(line.words);
  if (rest.starts_with('[')) {
    const std::size_t close = rest.substr(0, longest_prefix).find(']');
    if (close == std::string_view::npos) return false;
    if (scan::all_digits(rest.substr(1, close - 1))) line.rank = rank_in_prefix(rest.substr(1, close - 1));
    rest.remove_prefix(close + 1);
    scan::skip(rest, ":");
  } else {
    std::string_view word = scan::take_word(rest);
    if (word.ends_with(':')) {
      word.remove_suffix(1);
      const std::string_view next = scan::first_word(rest);
      if (scan::all_digits(word)) {
        line.rank = rank_in_prefix(word);
      } else if (!next.starts_with('#') && !to_number(next)) {
        return false;
      }
    } else if (scan::first_word(rest) == "|") {
      scan::take_word(rest);
    } else if (word != ">" && !is_time_stamp(word)) {
      return false;
    }
  }
  line.words = rest;
  return true;
}

void drop_prefixes(BareLine& line) {
  constexpr int most_prefixes = 6;
  for (int i = 0; i < most_prefixes && drop_prefix(line);) ++i;
  line.words = trim(line.words);
}

/// What precedes a benchmark's title; empty for any other line. nccl-tests' rows are known whatever precedes them.
std::string_view before_title(std::string_view line) {
  const std::size_t mark = line.substr(0, longest_prefix).find('#');
  if (mark == std::string_view::npos) return {};
  const std::string_view title = trim(line.substr(mark + 1));
  const bool known = scan::starts_with_any(title, {"OSU ", "Intel", "Benchmarking ", "ringside-bench"});
  return known ? line.substr(0, mark) : std::string_view();
}

}  // namespace

std::string host_in_prefix(std::string_view line) {
  std::string plain;
  line = line.substr(0, longest_prefix);
  if (scan::has(line, "\x1b")) {
    copy_plain(line, plain);
    line = plain;
  }
  std::string_view name = scan::take_word(line);
  for (int i = 0; i < 2 && is_time_stamp(name); ++i) name = scan::take_word(line);
  if (name.starts_with('[') && name.ends_with(']')) {
    name = name.substr(1, name.size() - 2);
  } else if (name.ends_with(':')) {
    name.remove_suffix(1);
  } else if (scan::first_word(line) != "|" && !line.starts_with('\t')) {
    return "";
  }
  const auto in_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || c == '/' || c == '@';
  };
  // A number is a rank or a time, unless it has the three dots of an address.
  const bool numeric = name.find_first_not_of("0123456789.-/") == std::string_view::npos &&
                       std::count(name.begin(), name.end(), '.') != 3;
  return !numeric && std::all_of(name.begin(), name.end(), in_name) ? std::string(name) : "";
}

std::string_view without_inner_tags(std::string_view row, std::string& scratch) {
  if (!scan::has(row, "[")) return row;
  scratch.clear();
  for (std::size_t open = row.find('['); open != std::string_view::npos; open = row.find('[')) {
    const std::size_t close = row.find_first_not_of("0123456789,", open + 1);
    if (close == std::string_view::npos || row[close] != ']') break;
    scratch.append(row.substr(0, open)).push_back(' ');
    row.remove_prefix(close + 1);
    scan::skip(row, ":");
  }
  return scratch.append(row);
}

BareLine UnknownPrefix::without(BareLine line) {
  if (line.words.starts_with('#')) {
    words_ = 0;
  } else if (const std::string_view prefix = before_title(line.words); !prefix.empty()) {
    const std::vector<std::string_view> words = split_blanks(prefix);
    words_ = words.size();
    last_mark_ = words.back().back();
    touches_ = !is_blank(prefix.back());
    numeric_ = is_digit(prefix.front());
  }
  if (words_ == 0 || line.words.empty() || is_digit(line.words.front()) != numeric_) return line;
  std::string_view rest = line.words;
  for (std::size_t i = touches_ ? 1 : 0; i < words_; ++i) scan::take_word(rest);
  if (touches_) {
    const std::size_t end = scan::first_word(rest).rfind(last_mark_);
    if (end == std::string_view::npos) return line;
    rest = trim(rest).substr(end + 1);
  }
  line.words = rest;
  drop_prefixes(line);
  return line;
}

BareLine without_prefixes(std::string_view line, std::string& scratch) {
  if (line.find('\x1b') != std::string_view::npos || line.find('\xC2') != std::string_view::npos) {
    copy_plain(line, scratch);
    line = scratch;
  }
  BareLine bare{line};
  if (MpiTag tag = find_mpi_tag(line); tag.begin != std::string_view::npos) {
    bare = {line.substr(tag.end), tag.rank};
    if (tag.begin > 0 || scan::has(bare.words, "]<std")) {
      std::string untagged;
      for (; tag.begin != std::string_view::npos; tag = find_mpi_tag(line)) {
        untagged.append(line.substr(0, tag.begin)).append(1, ' ');
        line.remove_prefix(tag.end);
      }
      scratch = std::move(untagged.append(line));
      bare.words = scratch;
    }
  }
  drop_prefixes(bare);
  return bare;
}

}  // namespace ringside
