#pragma once

#include <string>

namespace ringside {

/// At most `most` bytes of the words and then "...", cut between two characters of UTF-8.
inline std::string shortened(std::string words, std::size_t most) {
  if (words.size() <= most) return words;
  while (most > 0 && (static_cast<unsigned char>(words[most]) & 0xC0) == 0x80) --most;
  words.resize(most);
  return words + "...";
}

}  // namespace ringside
