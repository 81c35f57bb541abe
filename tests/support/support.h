#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

namespace ringside {

using ::testing::HasSubstr;

/// A path inside the checkout.
std::string project_path(const std::string& relative);
/// A path inside the reference data: $RINGSIDE_DATA, else shared/data beside the checkout.
std::string data_path(const std::string& relative);
bool has_reference_data();

#define SKIP_WITHOUT_REFERENCE_DATA() \
  if (!has_reference_data()) GTEST_SKIP() << "the reference data is absent; RINGSIDE_DATA names its folder"

/// A temporary folder, removed with its contents.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(const std::string& name = "") const { return folder_ + "/" + name; }
  /// Writes a file, making the folders in its name, and gives its path.
  std::string write(const std::string& name, const std::string& contents) const;

 private:
  std::string folder_;
};

std::string contents_of(const std::string& path);

/// The message of the InputError that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);

struct Ended {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a program from PATH in `folder`, without a shell, and waits for it.
Ended run_program(const std::vector<std::string>& words, const std::string& folder = ".",
                  const std::string& input = "");
/// Runs this build's `ringside`.
Ended run_ringside(std::vector<std::string> words, const std::string& folder = ".", const std::string& input = "");

}  // namespace ringside
