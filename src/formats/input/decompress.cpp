// Each format's own library decompresses it. libarchive's filters would do, but at a cut they drop up to 64 KiB of
// output, which is the whole of most logs.

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>
#include <span>
#include <utility>
#include <vector>

#include "core/text.h"
#include "formats/input/input.h"

namespace ringside {
namespace {

/// Decodes one compressed stream. A file may hold several in a row.
class Decoder {
 public:
  enum class State : std::uint8_t { going, ended, damaged, too_large };

  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// Leaves in `in` and `out` what it has not used of them.
  virtual State decode(std::span<char>& in, std::span<char>& out) = 0;

 protected:
  /// zlib, liblzma and libbz2 name the fields of their streams alike.
  template <typename Stream, typename Call>
  static auto step(Stream& stream, std::span<char>& in, std::span<char>& out, Call call) {
    stream.next_in = reinterpret_cast<decltype(stream.next_in)>(in.data());
    stream.avail_in = static_cast<unsigned>(in.size());
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
    stream.avail_out = static_cast<unsigned>(out.size());
    const auto status = call();
    in = in.last(stream.avail_in);
    out = out.last(stream.avail_out);
    return status;
  }
};

class GzipDecoder final : public Decoder {
 public:
  GzipDecoder() {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&stream_); }

  State decode(std::span<char>& in, std::span<char>& out) override {
    const int status = step(stream_, in, out, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (status == Z_STREAM_END) return State::ended;
    return status == Z_OK || status == Z_BUF_ERROR ? State::going : State::damaged;
  }

 private:
  z_stream stream_{};
};

class XzDecoder final : public Decoder {
 public:
  XzDecoder() {
    constexpr std::uint64_t most_memory_bytes = 128 << 20;  // xz -9 needs 65 MiB
    if (lzma_stream_decoder(&stream_, most_memory_bytes, 0) != LZMA_OK) throw std::bad_alloc();
  }
  ~XzDecoder() override { lzma_end(&stream_); }

  State decode(std::span<char>& in, std::span<char>& out) override {
    const lzma_ret status = step(stream_, in, out, [&] { return lzma_code(&stream_, LZMA_RUN); });
    if (status == LZMA_STREAM_END) return State::ended;
    if (status == LZMA_MEMLIMIT_ERROR) return State::too_large;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? State::going : State::damaged;
  }

 private:
  lzma_stream stream_{};
};

class Bzip2Decoder final : public Decoder {
 public:
  Bzip2Decoder() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

  State decode(std::span<char>& in, std::span<char>& out) override {
    const int status = step(stream_, in, out, [&] { return BZ2_bzDecompress(&stream_); });
    if (status == BZ_STREAM_END) return State::ended;
    return status == BZ_OK ? State::going : State::damaged;
  }

 private:
  bz_stream stream_{};
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder() : stream_(ZSTD_createDStream()) {
    if (stream_ == nullptr) throw std::bad_alloc();
  }
  ~ZstdDecoder() override { ZSTD_freeDStream(stream_); }

  State decode(std::span<char>& in, std::span<char>& out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_, &to, &from);
    in = in.subspan(from.pos);
    out = out.subspan(to.pos);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) return State::too_large;
    if (ZSTD_isError(status) != 0) return State::damaged;
    return status == 0 ? State::ended : State::going;
  }

 private:
  ZSTD_DStream* stream_;
};

struct Compression {
  std::string_view name;
  std::string_view magic;
  std::unique_ptr<Decoder> (*make_decoder)();
};

template <typename Kind>
std::unique_ptr<Decoder> new_decoder() {
  return std::make_unique<Kind>();
}

constexpr auto compressions = std::to_array<Compression>({
    {"gzip", "\x1F\x8B", new_decoder<GzipDecoder>},
    {"xz", "\3757zXZ", new_decoder<XzDecoder>},
    {"bzip2", "BZh", new_decoder<Bzip2Decoder>},
    {"zstd", "\x28\xB5\x2F\xFD", new_decoder<ZstdDecoder>},
    {"zstd", "\x50\x2A\x4D\x18", new_decoder<ZstdDecoder>},  // pzstd begins with a skippable frame
});

class DecompressedInput final : public Input {
 public:
  DecompressedInput(std::unique_ptr<Input> packed, const Compression& compression)
      : Input(packed->name(), *packed), packed_(std::move(packed)), compression_(compression), buffer_(16 << 10) {}

 private:
  bool refill() {
    in_ = {buffer_.data(), packed_->read(buffer_.data(), buffer_.size())};
    return !in_.empty();
  }

  /// False at the end of the file. Zeros may pad a stream.
  bool begin_stream() {
    while (!in_.empty() || refill()) {
      in_ = {std::find_if(in_.begin(), in_.end(), [](char c) { return c != 0; }), in_.end()};
      if (in_.empty()) continue;
      decoder_ = compression_.make_decoder();
      return true;
    }
    return false;
  }

  std::size_t fetch(char* bytes, std::size_t most) override {
    while (decoder_ || begin_stream()) {
      std::span<char> out(bytes, most);
      const Decoder::State state = decoder_->decode(in_, out);
      if (state == Decoder::State::damaged)
        throw InputError({name()}, text("the {} data is damaged", compression_.name));
      if (state == Decoder::State::too_large)
        throw InputError({name()}, text("the {} data needs more memory than the limit of 128 MiB", compression_.name));
      if (state == Decoder::State::ended) decoder_.reset();
      if (out.size() < most) return most - out.size();
      if (decoder_ && in_.empty() && !refill())
        throw CutOff({name()}, text("the {} data is cut off", compression_.name));
    }
    return 0;
  }

  std::unique_ptr<Input> packed_;
  const Compression& compression_;
  std::unique_ptr<Decoder> decoder_;  // null between streams
  std::vector<char> buffer_;
  std::span<char> in_;  // what is left of the buffer
};

}  // namespace

std::unique_ptr<Input> decompressed(std::unique_ptr<Input> input) {
  constexpr std::size_t longest_magic = 5;
  for (const Compression& compression : compressions) {
    if (input->peek(longest_magic).starts_with(compression.magic))
      return decompressed(std::make_unique<DecompressedInput>(std::move(input), compression));
  }
  return input;
}

}  // namespace ringside
