#pragma once

#include <string_view>

#include "formats/logs/log_file.h"

// The lines of a job's output that are neither a table nor NCCL's debug output.

namespace ringside {

/// Notes nccl-tests' "HOST: Test NCCL failure FILE:LINE 'TEXT'" and its like, which any rank may print.
bool read_test_failure(std::string_view line, LogFile& file);
/// Notes what launchers and shells print when a process dies.
void read_crash(std::string_view line, LogFile& file);
/// Notes a job script's "+ export NCCL_ALGO=Ring" and "+ unset NCCL_ALGO".
void read_export(std::string_view line, LogFile& file);

}  // namespace ringside
