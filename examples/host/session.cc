#include "examples/host/session.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "examples/host/status.h"

namespace qptr::host {
namespace {

// What stands before and after the first `separator`.
std::pair<std::string_view, std::string_view> Cut(std::string_view text, char separator) {
  return absl::StrSplit(text, absl::MaxSplits(separator, 1));
}

absl::StatusOr<NumberType> ParseType(std::string_view name) {
  if (const std::optional<NumberType> type = NumberType::Named(name)) return *type;
  return Error("'", name, "' is no type such as i32, u8 or f32");
}

absl::Status ParseRangeFlag(std::string_view word, Range& range) {
  const auto [flag, list] = Cut(word, '=');
  Extent* extent = &range.offset;
  if (flag == "--global" || flag == "--local") {
    extent = &(flag == "--global" ? range.global : range.local).emplace(Extent{1, 1, 1});
  } else if (flag != "--offset") {
    return Error("there is no flag ", flag);
  }
  uint32_t axis = 0;
  for (const std::string_view number : absl::StrSplit(list, ',')) {
    if (axis == extent->size() || !absl::SimpleAtoi(number, &(*extent)[axis])) {
      return Error(flag, " takes one to three numbers, such as 64,4");
    }
    ++axis;
  }
  range.dimensions = std::max(range.dimensions, axis);
  return absl::OkStatus();
}

}  // namespace

std::string Format(const NamedBuffer& buffer) {
  std::string text = buffer.name + ":";
  for (size_t index = 0; index < buffer.count(); ++index) {
    absl::StrAppend(&text, " ", buffer.type.Format(buffer.type.Load(buffer.buffer.bytes, index)));
  }
  return text;
}

std::string Format(const Reflection::Trap& trap) {
  const std::string place = trap.line == 0 ? "" : absl::StrCat(trap.file, ":", trap.line, ": ");
  return absl::StrCat(place, "trap: ", trap.message);
}

absl::StatusOr<Outcome> Session::Launch(std::span<const std::string> words) {
  if (words.empty()) return Error("a launch starts with a kernel's name");
  Range range;
  std::vector<Argument> arguments;
  for (const std::string& word : words.subspan(1)) {
    if (word.starts_with("--")) {
      HOST_TRY(ParseRangeFlag(word, range));
      continue;
    }
    absl::StatusOr<Argument> argument = ParseArgument(word);
    if (!argument.ok()) return Error("in '", word, "': ", argument.status().message());
    arguments.push_back(*std::move(argument));
  }
  return program_.Launch(words.front(), range, arguments);
}

const NamedBuffer* Session::Find(std::string_view name) const {
  const auto found = std::ranges::find(buffers_, name, &NamedBuffer::name);
  return found == buffers_.end() ? nullptr : &*found;
}

absl::StatusOr<Argument> Session::ParseArgument(std::string_view word) {
  if (Image::IsForm(Cut(word, ':').first)) return ParseImage(word);
  if (absl::ConsumePrefix(&word, "sampler:")) return Sampler::Parse(word);
  if (const auto [name, contents] = Cut(word, '='); name != word)
    return ParseBuffer(name, contents);
  if (absl::ConsumePrefix(&word, "local:")) {
    LocalMemory local;
    if (!absl::SimpleAtoi(word, &local.bytes)) return Error("local: takes a number of bytes");
    return local;
  }
  if (word.find(':') != std::string_view::npos) return ParseValue(word);
  if (const NamedBuffer* known = Find(word)) return known->buffer;
  return Error("there is no such buffer yet; NAME=i32[4] makes one, and i32:4 is a value");
}

absl::StatusOr<Argument> Session::ParseBuffer(std::string_view name, std::string_view contents) {
  if (Find(name) != nullptr) return Error("there is a buffer of that name already");
  const auto [shape, list] = Cut(contents, ':');
  auto [type_name, length] = Cut(shape, '[');
  const absl::StatusOr<NumberType> type = ParseType(type_name);
  HOST_TRY(type.status());
  uint32_t count = list.empty() ? 0 : std::ranges::count(list, ',') + 1;
  if (!absl::ConsumeSuffix(&length, "]") || !(length.empty() || absl::SimpleAtoi(length, &count))) {
    return Error("a buffer is NAME=TYPE[COUNT] or NAME=TYPE[]:1,2,3");
  }
  const absl::StatusOr<Buffer> buffer = program_.NewBuffer(count * type->size);
  HOST_TRY(buffer.status());
  // It has its name before its contents, which may point into it.
  buffers_.push_back({std::string(name), *type, *buffer});
  if (list.empty()) return *buffer;
  const absl::StatusOr<Value> bytes = ParseNumbers(*type, list);
  HOST_TRY(bytes.status());
  if (bytes->size() > buffer->bytes.size()) return Error("there are more than ", count, " numbers");
  std::ranges::copy(*bytes, buffer->bytes.begin());
  return *buffer;
}

absl::StatusOr<Argument> Session::ParseImage(std::string_view word) {
  const std::vector<std::string_view> parts = absl::StrSplit(word, absl::MaxSplits(':', 3));
  const auto [name, contents] = Cut(parts.back(), '=');
  if (parts.size() == 4 && name != parts.back()) HOST_TRY(ParseBuffer(name, contents).status());
  const NamedBuffer* texels = parts.size() == 4 ? Find(name) : nullptr;
  if (texels == nullptr) return Error("an image is FORM:SIZE:CHANNELS:BUFFER");
  return Image::Parse(parts[0], parts[1], parts[2], texels->type, texels->buffer);
}

absl::StatusOr<Argument> Session::ParseValue(std::string_view word) const {
  Value value;
  for (const std::string_view member : absl::StrSplit(word, '/')) {
    const auto [type_name, list] = Cut(member, ':');
    const absl::StatusOr<NumberType> type = ParseType(type_name);
    HOST_TRY(type.status());
    const absl::StatusOr<Value> bytes = ParseNumbers(*type, list);
    HOST_TRY(bytes.status());
    value.insert(value.end(), bytes->begin(), bytes->end());
  }
  return value;
}

absl::StatusOr<Value> Session::ParseNumbers(NumberType type, std::string_view list) const {
  Value bytes;
  for (const std::string_view text : absl::StrSplit(list, ',')) {
    const absl::StatusOr<uint64_t> bits = ParseNumber(type, text);
    HOST_TRY(bits.status());
    for (size_t byte = 0; byte < type.size; ++byte) bytes.push_back(*bits >> (8 * byte));
  }
  return bytes;
}

absl::StatusOr<uint64_t> Session::ParseNumber(NumberType type, std::string_view text) const {
  if (!absl::ConsumePrefix(&text, "@")) {
    if (const std::optional<uint64_t> bits = type.Parse(text)) return *bits;
    return Error("'", text, "' is no number of that type");
  }
  const auto [name, offset] = Cut(text, '+');
  const NamedBuffer* target = Find(name);
  uint64_t bytes = 0;
  if (target == nullptr || type.size != 8 ||
      !(offset.empty() || absl::SimpleAtoi(offset, &bytes))) {
    return Error("an address is a u64, written @BUFFER or @BUFFER+BYTES");
  }
  if (target->buffer.address == 0) return Error("an address needs --arguments=addresses");
  return target->buffer.address + bytes;
}

}  // namespace qptr::host
