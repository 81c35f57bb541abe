#include "formats/input/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/text.h"

namespace ringside {
namespace {

constexpr int most_archive_entries = 100'000;
constexpr std::size_t longest_member_path = 1024;

void read_to_end(Input& input) {
  std::array<char, 4096> unused{};
  while (input.read(unused.data(), unused.size()) > 0) {
  }
}

/// A member's path within its archive. zip keeps the "../" of the paths that it was given.
std::string member_path(const std::filesystem::path& stored) {
  std::string path = stored.lexically_normal().relative_path().string().substr(0, longest_member_path);
  while (path.starts_with("../")) path.erase(0, 3);
  return path;
}

}  // namespace

bool is_archive(Input& input) {
  using namespace std::string_view_literals;
  constexpr std::size_t tar_magic_at = 257;
  const std::string_view head = input.peek(tar_magic_at + 8);
  const std::string_view magic = head.substr(std::min(tar_magic_at, head.size()));
  return head.starts_with("PK\3\4") || magic.starts_with("ustar\0"sv) || magic == "ustar  \0"sv;
}

class Archive::Member final : public Input {
 public:
  Member(std::string name, Archive& owner) : Input(std::move(name), *owner.input_), owner_(owner) {}

 private:
  std::size_t fetch(char* bytes, std::size_t most) override { return owner_.read_member(bytes, most); }

  Archive& owner_;
};

Archive::Archive(std::unique_ptr<Input> input)
    : input_(std::move(input)), reader_(archive_read_new(), archive_read_free), buffer_(64 << 10) {
  archive_read_support_format_tar(reader_.get());
  archive_read_support_format_zip_streamable(reader_.get());
  archive_read_set_format_option(reader_.get(), "tar", "read_concatenated_archives", "1");
  const auto read = [](archive*, void* self, const void** bytes) -> la_ssize_t {
    return static_cast<Archive*>(self)->supply(bytes);
  };
  if (archive_read_open(reader_.get(), this, nullptr, read, nullptr) != ARCHIVE_OK) fail();
}

Archive::~Archive() = default;

std::ptrdiff_t Archive::supply(const void** bytes) noexcept {
  *bytes = buffer_.data();
  std::size_t count = 0;
  try {
    count = input_->read(buffer_.data(), buffer_.size());
  } catch (...) {
    input_failure_ = std::current_exception();
  }
  input_ended_ = count == 0;
  supplied_bytes_ += static_cast<std::int64_t>(count);
  if (count > 0) supplied_ = {buffer_.data(), count};
  return static_cast<std::ptrdiff_t>(count);
}

void Archive::fail() const {
  if (input_failure_) std::rethrow_exception(input_failure_);
  if (input_ended_) throw CutOff({input_->name()}, "the archive is cut off");
  const char* const reason = archive_error_string(reader_.get());
  throw InputError({input_->name()},
                   text("the archive cannot be read: {}", trim(reason != nullptr ? reason : "it is damaged")));
}

std::size_t Archive::read_member(char* bytes, std::size_t most) {
  while (block_.empty() && in_member_) {
    const void* data = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;  // unused, as the holes of a sparse file hold no text
    const int status = archive_read_data_block(reader_.get(), &data, &size, &offset);
    if (status != ARCHIVE_OK && status != ARCHIVE_EOF) fail();
    in_member_ = status == ARCHIVE_OK;
    block_ = {static_cast<const char*>(data), size};
  }
  const std::size_t count = block_.copy(bytes, most);
  block_.remove_prefix(count);
  return count;
}

/// libarchive stops at a zip's directory, and so would leave out a second zip that was appended to it.
void Archive::refuse_appended_zip() {
  constexpr std::string_view member_mark = "PK\3\4";
  std::string rest(supplied_);
  // Only what follows the directory's first entry counts: a member may itself be a stored zip.
  const auto unread = static_cast<std::size_t>(supplied_bytes_ - archive_filter_bytes(reader_.get(), 0));
  rest.erase(0, rest.size() - std::min(unread, rest.size()));
  for (std::size_t count = 1; count > 0; rest.append(buffer_.data(), count)) {
    if (rest.find(member_mark) != std::string::npos)
      throw InputError({input_->name()}, "a second zip archive follows the first; give them as separate files");
    rest.erase(0, rest.size() - std::min(rest.size(), member_mark.size() - 1));
    count = input_->read(buffer_.data(), buffer_.size());
  }
}

void Archive::check_end() {
  // libarchive takes a tar that stops between two members for a whole one, though it lacks its closing zeros.
  if (input_ended_ && archive_filter_bytes(reader_.get(), 0) == archive_read_header_position(reader_.get())) fail();
  try {
    if (archive_format(reader_.get()) == ARCHIVE_FORMAT_ZIP) refuse_appended_zip();
    read_to_end(*input_);  // for the checksum of its compression
  } catch (const CutOff&) {
    return;  // every member is whole
  }
}

std::unique_ptr<Input> Archive::next() {
  while (true) {
    // What was left unread counts towards the limit on expansion too.
    Member rest(input_->name(), *this);
    read_to_end(rest);
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status == ARCHIVE_EOF) break;
    // A warning is about the encoding of a name.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
    if (++entries_ > most_archive_entries) {
      throw InputError({input_->name()},
                       text("the archive has more than the limit of {}", counted(most_archive_entries, "member")));
    }
    in_member_ = true;
    const char* const stored = archive_entry_pathname(entry);
    const std::filesystem::path path = member_path(stored != nullptr ? stored : text("member {}", entries_));
    const std::string prefix = input_->name() + "/";
    const std::string& name = *names_.insert(prefix + path.string()).first;
    if (const char* const target = archive_entry_symlink(entry))
      link_targets_[name] =
          prefix + (path.parent_path() / target).lexically_normal().string().substr(0, longest_member_path);
    if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr)
      return std::make_unique<Member>(name, *this);
  }
  check_end();
  return nullptr;
}

std::vector<std::string> Archive::dangling_links() const {
  std::vector<std::string> links;
  for (const auto& [link, target] : link_targets_) {
    const std::string folder = target.ends_with('/') ? target : target + "/";
    const auto inside = names_.lower_bound(folder);
    if (!names_.contains(target) && (inside == names_.end() || !inside->starts_with(folder))) links.push_back(link);
  }
  return links;
}

}  // namespace ringside
