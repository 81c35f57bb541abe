#pragma once

#include <memory>
#include <string>
#include <utility>

namespace ringside {

/// A path, where "-" is standard input, or a file that is held in memory.
struct InputFile {
  InputFile(std::string path = "") : name(std::move(path)) {}
  InputFile(const char* path) : name(path) {}

  std::string name;                             // with `contents`, only what messages call it
  std::shared_ptr<const std::string> contents;  // null for a path
};

}  // namespace ringside
