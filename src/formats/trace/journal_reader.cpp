#include "formats/trace/journal_reader.h"

#include "core/error.h"
#include "core/text.h"

namespace ringside {

JournalReader::JournalReader(const std::string& folder, int rank)
    : rank_(rank), file_(std::fopen(text("{}/{}.journal", folder, rank).c_str(), "rbe"), std::fclose) {
  if (!file_ && rank == 0) {
    throw InputError(
        "nothing was recorded; expected a C or C++ program that is linked dynamically with MPI and calls MPI_Init");
  }
  if (!file_) {
    throw InputError(
        text("rank {} was not recorded; every node must see Ringside's recorder and the trace's folder "
             "at the same paths",
             rank));
  }
  next();
  if (entry.kind != journal::Kind::start || values.size() != 3 || values[0] != journal::version) {
    throw InputError("the recorder is from another version of Ringside; install both together");
  }
  ranks = static_cast<int>(values[2]);
}

bool JournalReader::next() {
  if (entry.kind == journal::Kind::end) return false;
  if (std::fread(&entry, sizeof entry, 1, file_.get()) == 1) {
    values.resize(entry.values);
    if (values.empty() || std::fread(values.data(), sizeof values[0], values.size(), file_.get()) == values.size()) {
      return true;
    }
  }
  throw InputError(text("the recording of rank {} stops before MPI_Finalize", rank_));
}

}  // namespace ringside
