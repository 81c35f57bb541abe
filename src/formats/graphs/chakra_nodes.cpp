// A Chakra file is a row of protocol buffers, each after its length: a GlobalMetadata, and then the nodes. The numbers
// of the fields are those of MLCommons' et_def.proto.

#include "formats/graphs/chakra_nodes.h"

#include <protozero/pbf_reader.hpp>

#include <utility>

#include "core/text.h"
#include "formats/input/input.h"

namespace ringside {
namespace {

using Wire = protozero::pbf_wire_type;

constexpr std::uint32_t field(std::uint32_t number, Wire type) { return protozero::tag_and_type(number, type); }

/// Gives a file's messages in constant memory.
class DelimitedMessages {
 public:
  explicit DelimitedMessages(const std::string& path) : input_(decompressed(open_input(path))) {}

  std::optional<protozero::pbf_reader> next() {
    constexpr std::uint64_t max_message_bytes = 64 << 20;
    fill(protozero::max_varint_length);
    if (at_ == buffer_.size()) return std::nullopt;
    const char* start = buffer_.data() + at_;
    const std::uint64_t length = protozero::decode_varint(&start, buffer_.data() + buffer_.size());
    if (length > max_message_bytes) throw InputError("a message is beyond the limit of 64 MiB");
    at_ = start - buffer_.data();
    if (!fill(length)) throw protozero::end_of_buffer_exception();
    at_ += length;
    return protozero::pbf_reader(buffer_.data() + at_ - length, length);
  }

 private:
  bool fill(std::size_t wanted) {
    constexpr std::size_t chunk = 16 << 10;
    while (buffer_.size() - at_ < wanted && !ended_) {
      buffer_.erase(0, std::exchange(at_, 0));
      const std::size_t held = buffer_.size();
      buffer_.resize(held + chunk);
      buffer_.resize(held + input_->read(buffer_.data() + held, chunk));
      ended_ = buffer_.size() == held;
    }
    return buffer_.size() - at_ >= wanted;
  }

  std::unique_ptr<Input> input_;
  std::string buffer_;
  std::size_t at_ = 0;
  bool ended_ = false;
};

/// Writers differ in the types that they give to the same attribute. Nothing for a field of another kind.
std::optional<double> number_in(protozero::pbf_reader& attribute) {
  switch (attribute.tag_and_type()) {
    case field(3, Wire::fixed64):
      return attribute.get_double();
    case field(5, Wire::fixed32):
      return attribute.get_float();
    case field(7, Wire::varint):
    case field(9, Wire::varint):
    case field(27, Wire::varint):
      return static_cast<double>(attribute.get_int64());
    case field(11, Wire::varint):
    case field(13, Wire::varint):
      return static_cast<double>(attribute.get_uint64());
    case field(15, Wire::varint):
    case field(17, Wire::varint):
      return static_cast<double>(attribute.get_sint64());
    case field(19, Wire::fixed32):
      return attribute.get_fixed32();
    case field(21, Wire::fixed64):
      return static_cast<double>(attribute.get_fixed64());
    case field(23, Wire::fixed32):
      return attribute.get_sfixed32();
    case field(25, Wire::fixed64):
      return static_cast<double>(attribute.get_sfixed64());
    default:
      attribute.skip();
      return std::nullopt;
  }
}

std::string_view text_in(protozero::pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

void read_attribute(protozero::pbf_reader attribute, ChakraNode& node) {
  std::string_view name;
  std::optional<std::string_view> words;
  double number = 0;
  while (attribute.next()) {
    if (attribute.tag_and_type() == field(1, Wire::length_delimited)) {
      name = text_in(attribute);
    } else if (attribute.tag_and_type() == field(29, Wire::length_delimited)) {
      words = text_in(attribute);
    } else {
      number = number_in(attribute).value_or(number);
    }
  }
  const auto checked = [&](double most) {
    if (!words && number >= 0 && number <= most) return number;
    throw InputError(text("node {} has a {} of {}; expected a number from 0 to {}", node.id, name,
                          words ? in_quotes(*words) : text("{}", number), most));
  };
  constexpr double max_int = 0x7FFFFFFF;
  if (name == "is_cpu_op") node.on_host = number != 0;
  if (name == "num_ops") node.flops = checked(1e30);
  if (name == "tensor_size") node.tensor_bytes = checked(1e30);
  if (name == "comm_size") node.comm_bytes = checked(0x1p50);
  if (name == "comm_type") node.comm_type = checked(max_int);
  if (name == "comm_src") node.source = checked(max_int);
  if (name == "comm_dst") node.destination = checked(max_int);
  if (name == "comm_tag") node.tag = checked(max_int);
  if (name == "pg_name") node.group = words ? std::string(*words) : text("{}", number);
}

ChakraNode read_node(protozero::pbf_reader message) {
  ChakraNode node;
  while (message.next()) {
    std::vector<std::uint64_t>& dependencies = message.tag() == 4 ? node.control_dependencies : node.data_dependencies;
    switch (message.tag_and_type()) {
      case field(1, Wire::varint):
        node.id = message.get_uint64();
        break;
      case field(2, Wire::length_delimited):
        node.name = text_in(message);
        break;
      case field(3, Wire::varint): {
        const std::uint64_t type = message.get_uint64();
        if (type > static_cast<std::uint64_t>(ChakraNode::Type::collective))
          throw InputError(text("node {} has the unknown type {}", node.id, type));
        node.type = static_cast<ChakraNode::Type>(type);
        break;
      }
      case field(4, Wire::varint):
      case field(5, Wire::varint):
        dependencies.push_back(message.get_uint64());
        break;
      case field(4, Wire::length_delimited):
      case field(5, Wire::length_delimited):
        for (const std::uint64_t id : message.get_packed_uint64()) dependencies.push_back(id);
        break;
      case field(7, Wire::varint):
        node.seconds = static_cast<double>(message.get_uint64()) / 1e6;
        break;
      case field(8, Wire::length_delimited):
        if (protozero::pbf_reader inputs = message.get_message();
            node.type == ChakraNode::Type::metadata && inputs.next(1, Wire::length_delimited))
          node.inputs = text_in(inputs);
        break;
      case field(10, Wire::length_delimited):
        read_attribute(message.get_message(), node);
        break;
      default:
        message.skip();
    }
  }
  return node;
}

}  // namespace

std::vector<ChakraNode> read_chakra_nodes(const std::string& path, std::size_t most) {
  std::vector<ChakraNode> nodes;
  try {
    at_place({path}, [&] {
      DelimitedMessages messages(path);
      std::optional<protozero::pbf_reader> metadata = messages.next();
      if (!metadata) throw InputError("the file is empty; expected a Chakra execution trace");
      while (metadata->next()) metadata->skip();
      while (const std::optional<protozero::pbf_reader> message = messages.next()) {
        if (nodes.size() == most)
          throw InputError(
              text("the trace has more than the limit of {} nodes", with_commas(static_cast<std::int64_t>(most))));
        nodes.push_back(read_node(*message));
      }
    });
  } catch (const protozero::exception&) {
    throw InputError(
        {path}, text("after {}, the file is cut off or damaged; expected Chakra's protocol buffers, not PyTorch's JSON",
                     counted(std::ssize(nodes), "node")));
  }
  return nodes;
}

}  // namespace ringside
