#include "interpret/job_json.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "interpret/value.h"
#include "nlohmann/json.hpp"

namespace qptr::interpret {
namespace {

using Json = nlohmann::json;

constexpr uint32_t kVersion = 1;
constexpr std::array kKindNames = {"storage", "uniform", "push"};

std::string Quote(const std::string& text) {
  return Json(text).dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

// Keeps the first mistake, and goes on with zeros.
class JobReader {
 public:
  explicit JobReader(uint32_t address_size) { job_.address_size = address_size; }

  std::optional<Job> Read(const Json& top, std::string& error) {
    if (Member(top, "version") != kVersion) {
      Fail(absl::StrCat("the top level must be an object with \"version\": ", kVersion));
    }
    CheckKeys(top, {"version", "entry_point", "groups", "buffers", "launch"});
    job_.entry_point = Text(top, "entry_point", "");
    job_.groups = ReadTriple(top, "groups").value_or(job_.groups);
    const Json& buffers = Member(top, "buffers");
    if (!buffers.is_array() || buffers.size() > Job::kMaxBuffers) {
      Fail(absl::StrCat("\"buffers\" must be an array of at most ", Job::kMaxBuffers));
    }
    job_.buffers.reserve(buffers.size());  // References point into them.
    for (size_t i = 0; error_.empty() && i < buffers.size(); ++i) ReadBuffer(buffers[i]);
    if (top.contains("launch")) ReadLaunch(Member(top, "launch"));
    for (const Reference& reference : references_) Resolve(reference);
    error = error_;
    return error.empty() ? std::optional(std::move(job_)) : std::nullopt;
  }

 private:
  struct Reference {
    std::string place;
    Buffer* buffer;
    size_t at;
    std::string target;
    uint32_t offset;
  };

  void Fail(const std::string& message) {
    if (error_.empty()) error_ = place_ + message;
  }

  const Json& Member(const Json& object, const char* key) const {
    const auto found = object.find(key);
    return found == object.end() ? missing_ : *found;
  }

  void CheckKeys(const Json& object, std::initializer_list<std::string_view> keys) {
    if (!object.is_object()) return Fail("expected an object");
    for (const auto& item : object.items()) {
      if (std::ranges::find(keys, item.key()) == keys.end()) {
        Fail(absl::StrCat("the key ", Quote(item.key()),
                          " is not one of: ", absl::StrJoin(keys, ", ")));
      }
    }
  }

  uint32_t Count(const Json& number, std::string_view what) {
    if (number.is_number_unsigned() && number.get<uint64_t>() <= UINT32_MAX) {
      return number.get<uint32_t>();
    }
    if (&number != &missing_) Fail(absl::StrCat(what, " must be an unsigned 32-bit integer"));
    return 0;
  }

  std::string Text(const Json& object, const char* key, std::string otherwise) {
    const Json& text = Member(object, key);
    if (text.is_string()) return text.get<std::string>();
    if (&text != &missing_) Fail(absl::StrCat(key, " must be a string"));
    return otherwise;
  }

  std::optional<Triple> ReadTriple(const Json& object, const char* key) {
    const Json& counts = Member(object, key);
    if (!counts.is_array() || counts.size() != 3) {
      if (&counts != &missing_) Fail(absl::StrCat(Quote(key), " must have three counts"));
      return std::nullopt;
    }
    const std::string what = absl::StrCat("each count of ", Quote(key));
    return Triple{Count(counts[0], what), Count(counts[1], what), Count(counts[2], what)};
  }

  void ReadBuffer(const Json& object) {
    const size_t number = job_.buffers.size();
    place_ = absl::StrCat("buffer ", number, ": ");
    CheckKeys(object, {"name", "kind", "set", "binding", "element", "words"});
    Buffer& buffer = job_.Add(Text(object, "name", absl::StrCat(number)), 0);
    if (!numbers_.emplace(buffer.name, number).second) Fail("another buffer has this name");
    const auto kind = std::ranges::find(kKindNames, Text(object, "kind", kKindNames[0]));
    if (kind == kKindNames.end()) return Fail("kind must be storage, uniform or push");
    buffer.kind = static_cast<Buffer::Kind>(kind - kKindNames.begin());
    if (object.contains("binding")) {
      buffer.binding = {.set = Count(Member(object, "set"), "set"),
                        .binding = Count(Member(object, "binding"), "binding"),
                        .element = Count(Member(object, "element"), "element")};
      if (!bindings_.insert(*buffer.binding).second) Fail("another buffer has this binding");
    } else if (object.contains("set") || object.contains("element")) {
      Fail("a set or an element needs a binding");
    }
    if (buffer.kind == Buffer::kPushConstants && (buffer.binding || std::exchange(pushes_, true))) {
      Fail("there is one buffer of push constants, and it has no binding");
    }
    ReadWords(Member(object, "words"), buffer);
  }

  void ReadLaunch(const Json& object) {
    place_ = "launch: ";
    CheckKeys(object, {"arguments", "local_size", "global_offset", "dimensions"});
    Launch& launch = job_.launch.emplace();
    launch.local_size = ReadTriple(object, "local_size");
    if (launch.local_size && std::ranges::count(*launch.local_size, 0U) != 0) {
      Fail("each count of \"local_size\" must be at least 1");
    }
    launch.global_offset = ReadTriple(object, "global_offset").value_or(launch.global_offset);
    if (object.contains("dimensions")) {
      launch.dimensions = Count(Member(object, "dimensions"), "dimensions");
      if (launch.dimensions < 1 || launch.dimensions > 3) Fail("dimensions must be 1, 2 or 3");
    }
    const Json& arguments = Member(object, "arguments");
    if (!arguments.is_array() || arguments.size() > Job::kMaxBuffers) {
      return Fail(absl::StrCat("\"arguments\" must be an array of at most ", Job::kMaxBuffers));
    }
    launch.arguments.resize(arguments.size());
    for (size_t i = 0; error_.empty() && i < arguments.size(); ++i) {
      place_ = absl::StrCat("argument ", i, ": ");
      ReadArgument(arguments[i], launch.arguments[i]);
    }
  }

  void ReadArgument(const Json& item, Argument& argument) {
    if (item.is_number()) return ReadItem(item, argument.value);
    if (!item.is_object() || item.size() != 1) {
      return Fail("expected a number, or an object with one key of: buffer, local, words");
    }
    CheckKeys(item, {"buffer", "local", "words"});
    if (item.contains("buffer")) {
      argument = {.kind = Argument::kBuffer, .buffer = Named(Text(item, "buffer", "")).value_or(0)};
    } else if (item.contains("local")) {
      argument = {.kind = Argument::kLocal, .local_bytes = Count(Member(item, "local"), "local")};
    } else {
      ReadWords(Member(item, "words"), argument.value);
    }
  }

  void ReadWords(const Json& words, Buffer& buffer) {
    if (!words.is_array()) return Fail("\"words\" must be an array");
    for (size_t i = 0; error_.empty() && i < words.size(); ++i) ReadItem(words[i], buffer);
  }

  void ReadItem(const Json& item, Buffer& buffer) {
    if (item.contains("address")) {
      CheckKeys(item, {"address", "offset"});
      references_.push_back({place_, &buffer, buffer.bytes.size(), Text(item, "address", ""),
                             Count(Member(item, "offset"), "offset")});
      Append(buffer, 0, job_.address_size / 4);
    } else if (item.contains("repeat")) {
      CheckKeys(item, {"repeat", "word"});
      Append(buffer, item.contains("word") ? WordOf(Member(item, "word")) : 0,
             Count(Member(item, "repeat"), "repeat"));
    } else {
      Append(buffer, WordOf(item), 1);
    }
  }

  uint32_t WordOf(const Json& number) {
    if (number.is_number_float()) return EncodeFloat(number.get<double>(), 32);
    if (number.is_number() && number.get<double>() >= INT32_MIN &&
        number.get<double>() <= UINT32_MAX) {
      return number.get<int64_t>();
    }
    Fail("a word must be a 32-bit integer, a float, an address or a repeat");
    return 0;
  }

  void Append(Buffer& buffer, uint32_t word, size_t times) {
    total_ += 4 * times;
    if (total_ > Job::kMaxBytes) {
      return Fail(absl::StrCat("the buffers are past the limit of ", Job::kMaxBytes, " bytes"));
    }
    const size_t start = buffer.bytes.size();
    buffer.bytes.resize(start + 4 * times);
    for (size_t i = 0; i < times; ++i) buffer.Write(start + 4 * i, 4, word);
  }

  std::optional<size_t> Named(const std::string& name) {
    const auto found = numbers_.find(name);
    if (found != numbers_.end() && job_.buffers[found->second].kind != Buffer::kPushConstants) {
      return found->second;
    }
    Fail(absl::StrCat("no buffer with an address is named ", Quote(name)));
    return std::nullopt;
  }

  void Resolve(const Reference& reference) {
    place_ = reference.place;
    if (const std::optional<size_t> target = Named(reference.target)) {
      reference.buffer->Write(reference.at, job_.address_size,
                              job_.buffers[*target].address + reference.offset);
    }
  }

  const Json missing_;
  Job job_;
  std::string place_;
  std::string error_;
  std::map<std::string, size_t> numbers_;
  std::set<Binding> bindings_;
  std::vector<Reference> references_;
  size_t total_ = 0;
  bool pushes_ = false;
};

std::string PrintWords(const Job& job, const Buffer& buffer) {
  std::string text;
  for (size_t at = 0; at < buffer.bytes.size();) {
    if (at != 0) text += ", ";
    const uint64_t address = buffer.Read(at, job.address_size);
    const std::optional<size_t> target = job.Find(address);
    if (target && job.buffers[*target].kind != Buffer::kPushConstants &&
        at + job.address_size <= buffer.bytes.size()) {
      absl::StrAppend(&text, "{\"address\": ", Quote(job.buffers[*target].name),
                      ", \"offset\": ", address - job.buffers[*target].address, "}");
      at += job.address_size;
    } else {
      absl::StrAppend(&text, buffer.Read(at, 4));
      at += 4;
    }
  }
  return text;
}

std::string PrintLaunch(const Job& job, const Launch& launch) {
  const auto print = [&](std::string* text, const Argument& argument) {
    switch (argument.kind) {
      case Argument::kBuffer:
        return absl::StrAppend(text, "{\"buffer\": ", Quote(job.buffers[argument.buffer].name),
                               "}");
      case Argument::kLocal:
        return absl::StrAppend(text, "{\"local\": ", argument.local_bytes, "}");
      case Argument::kValue:
        return absl::StrAppend(text, "{\"words\": [", PrintWords(job, argument.value), "]}");
    }
  };
  std::string text = ", \"launch\": {";
  if (launch.local_size) {
    absl::StrAppend(&text, "\"local_size\": [", absl::StrJoin(*launch.local_size, ", "), "], ");
  }
  return absl::StrCat(text, "\"global_offset\": [", absl::StrJoin(launch.global_offset, ", "),
                      "], \"dimensions\": ", launch.dimensions, ",\n  \"arguments\": [",
                      absl::StrJoin(launch.arguments, ", ", print), "]\n}");
}

}  // namespace

std::optional<Job> ParseJob(std::string_view text, uint32_t address_size, std::string& error) {
  try {
    return JobReader(address_size).Read(Json::parse(text), error);
  } catch (const Json::exception& exception) {
    error = absl::StrCat("the inputs are no JSON: ", exception.what());
    return std::nullopt;
  }
}

std::string PrintJob(const Job& job) {
  const auto print = [&](std::string* text, const Buffer& buffer) {
    absl::StrAppend(text, "\n  {\"name\": ", Quote(buffer.name), ", \"kind\": \"",
                    kKindNames[buffer.kind], "\"");
    if (const std::optional<Binding>& at = buffer.binding) {
      absl::StrAppend(text, ", \"set\": ", at->set, ", \"binding\": ", at->binding);
      if (at->element != 0) absl::StrAppend(text, ", \"element\": ", at->element);
    }
    absl::StrAppend(text, ", \"words\": [", PrintWords(job, buffer), "]}");
  };
  const std::string entry_point =
      job.entry_point.empty() ? "" : ", \"entry_point\": " + Quote(job.entry_point);
  return absl::StrCat("{\"version\": ", kVersion, entry_point, ", \"groups\": [",
                      absl::StrJoin(job.groups, ", "), "], \"buffers\": [",
                      absl::StrJoin(job.buffers, ",", print), "\n]",
                      job.launch ? PrintLaunch(job, *job.launch) : "", "}\n");
}

}  // namespace qptr::interpret
