#include "mpi/record/recorder.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>

#include "mpi/record/wrapper.h"

namespace ringside::record {

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState this_thread;
Recorder* active_recorder = nullptr;

namespace {

/// The two families of MPI have different binary interfaces, so the wrong recorder would corrupt every call.
void require_own_library() {
  std::array<char, 1 << 14> version{};  // above MPI_MAX_LIBRARY_VERSION_STRING of both
  int length = 0;
  PMPI_Get_library_version(version.data(), &length);
#ifdef OPEN_MPI
  constexpr bool built_for_open_mpi = true;
#else
  constexpr bool built_for_open_mpi = false;
#endif
  if ((std::strstr(version.data(), "Open MPI") != nullptr) == built_for_open_mpi) return;
  std::fprintf(stderr, "ringside record: the program uses another MPI than this recorder; give --mpi %s\n",
               built_for_open_mpi ? "mpich" : "openmpi");
  std::_Exit(EXIT_FAILURE);
}

int start_recording(int status) {
  if (status != MPI_SUCCESS || active_recorder != nullptr) return status;
  active_recorder = Recorder::start().release();
  this_thread.meter.leave(false);
  return status;
}

}  // namespace

std::unique_ptr<Recorder> Recorder::start() {
  const char* const folder = std::getenv(journal::folder_variable);
  if (folder == nullptr) return nullptr;
  int rank = 0;
  int ranks = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::string path = std::string(folder) + "/" + std::to_string(rank) + ".journal";
  auto recorder = std::make_unique<Recorder>();
  recorder->file_ = std::fopen(path.c_str(), "wbxe");
  if (recorder->file_ == nullptr) {
    std::fprintf(stderr, "ringside record: rank %d is not recorded: %s: %s\n", rank, path.c_str(),
                 errno == EEXIST ? "only the command's first MPI job is recorded" : std::strerror(errno));
    return nullptr;
  }
  recorder->write({.kind = journal::Kind::start}, Values{journal::version, rank, ranks});
  recorder->add_communicator(MPI_COMM_WORLD, MPI_COMM_WORLD);
  recorder->add_communicator(MPI_COMM_SELF, MPI_COMM_SELF);
  recorder->start_nanoseconds_ = nanoseconds_on(CLOCK_MONOTONIC);
  return recorder;
}

void Recorder::finish() {
  for (const auto& [name, calls] : unrecorded) {
    Values values = {calls};
    values.insert(values.end(), name.begin(), name.end());
    write({.kind = journal::Kind::unrecorded}, values);
  }
  // A journal without its end is refused, so a failed write can't pass for a whole trace.
  if (std::ferror(file_) == 0) {
    write({.kind = journal::Kind::end},
          Values{nanoseconds_on(CLOCK_MONOTONIC) - start_nanoseconds_, failed_polls, threads > 1 ? 1 : 0});
  }
  const bool failed = std::ferror(file_) != 0;
  if (std::fclose(file_) != 0 || failed) std::fputs("ringside record: the journal could not be written\n", stderr);
}

void Recorder::write(journal::Entry entry, std::span<const std::int64_t> values) {
  entry.compute_nanoseconds = std::exchange(compute_nanoseconds, 0);
  entry.values = static_cast<std::uint32_t>(values.size());
  ++entries;
  std::fwrite(&entry, sizeof entry, 1, file_);
  std::fwrite(values.data(), sizeof values[0], values.size(), file_);
}

void Recorder::add_communicator(MPI_Comm handle, MPI_Comm like) {
  if (handle == MPI_COMM_NULL) return;
  communicators[handle] = nullptr;
  int inter = 0;
  PMPI_Comm_test_inter(like, &inter);
  if (inter != 0) return;
  int size = 0;
  int own_member = 0;
  PMPI_Comm_size(like, &size);
  PMPI_Comm_rank(like, &own_member);
  std::vector<int> members(size);
  std::vector<int> ranks(size);
  std::iota(members.begin(), members.end(), 0);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  PMPI_Comm_group(like, &group);
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_translate_ranks(group, size, members.data(), world, ranks.data());
  PMPI_Group_free(&group);
  PMPI_Group_free(&world);
  if (std::find(ranks.begin(), ranks.end(), MPI_UNDEFINED) != ranks.end()) return;  // it reaches into another job
  const Communicator added{communicator_count_++, own_member, {ranks.begin(), ranks.end()}};
  write({.kind = journal::Kind::communicator}, added.members);
  communicators[handle] = std::make_shared<const Communicator>(added);
}

std::shared_ptr<const Communicator> Recorder::communicator(MPI_Comm handle, std::string_view name) {
  if (!communicators.contains(handle)) add_communicator(handle, handle);
  const std::shared_ptr<const Communicator>& found = communicators[handle];
  if (!found) ++unrecorded[name];
  return found;
}

std::int64_t Recorder::add_request(const MPI_Request* handle, std::shared_ptr<const Communicator> receiving_on) {
  if (handle == nullptr) return 0;
  requests.emplace(*handle, ActiveRequest{++request_count_, std::move(receiving_on)});
  return request_count_;
}

void Recorder::post(const Posting& posting, const MPI_Request* handle) {
  if (!posting.communicator || posting.peer == MPI_PROC_NULL) {
    if (handle != nullptr) requests.emplace(*handle, ActiveRequest{});
    return;
  }
  const bool receives = posting.kind == journal::Kind::receive;
  const std::array<std::int64_t, 4> values = {add_request(handle, receives ? posting.communicator : nullptr),
                                              posting.communicator->world_rank(posting.peer),
                                              posting.tag == MPI_ANY_TAG ? any_tag : posting.tag, posting.bytes};
  write({.communicator = posting.communicator->number, .kind = posting.kind}, values);
}

Interception::Interception(Kind kind) : idle_(kind != Kind::call) {
  if (active_recorder == nullptr || this_thread.is_in_any_call()) return;
  recorder_ = active_recorder;
  this_thread.inside_mpi = true;
  if (kind == Kind::blocking_poll) this_thread.meter.put_off_skimming();
  this_thread.meter.enter(kind != Kind::call);
}

Interception::~Interception() {
  if (recorder_ == nullptr) return;
  this_thread.meter.leave(idle_);
  this_thread.inside_mpi = false;
}

void hand_over_measurements(Recorder& recorder) {
  recorder.compute_nanoseconds += this_thread.meter.take_nanoseconds();
  recorder.failed_polls += this_thread.meter.take_failed_polls();
  if (!std::exchange(this_thread.counted, true)) ++recorder.threads;
}

std::int64_t bytes_of(std::int64_t count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0) PMPI_Type_size_x(type, &size);
  return count * size;
}

std::int64_t received_bytes(const MPI_Status& status) {
  MPI_Count bytes = 0;
  PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  return bytes;
}

extern "C" {

int MPI_Init(int* argc, char*** argv) {
  require_own_library();
  return start_recording(RINGSIDE_LIBRARY(Init)(argc, argv));
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  require_own_library();
  return start_recording(RINGSIDE_LIBRARY(Init_thread)(argc, argv, required, provided));
}

int MPI_Finalize() {
  Interception().record(MPI_SUCCESS, [](Recorder& recorder) {
    active_recorder = nullptr;
    recorder.finish();
  });
  return RINGSIDE_LIBRARY(Finalize)();
}

}  // extern "C"

RINGSIDE_ALSO_FORTRAN(Init)
RINGSIDE_ALSO_FORTRAN(Init_thread)
RINGSIDE_ALSO_FORTRAN(Finalize)

}  // namespace ringside::record
