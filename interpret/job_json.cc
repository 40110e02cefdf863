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
    CheckKeys(top, {"version", "groups", "buffers"});
    if (top.contains("groups")) ReadGroups(Member(top, "groups"));
    const Json& buffers = Member(top, "buffers");
    if (!buffers.is_array() || buffers.size() > Job::kMaxBuffers) {
      Fail(absl::StrCat("\"buffers\" must be an array of at most ", Job::kMaxBuffers));
    }
    for (size_t i = 0; error_.empty() && i < buffers.size(); ++i) ReadBuffer(buffers[i]);
    for (const Reference& reference : references_) Resolve(reference);
    error = error_;
    return error.empty() ? std::optional(std::move(job_)) : std::nullopt;
  }

 private:
  struct Reference {
    size_t buffer;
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

  void ReadGroups(const Json& groups) {
    if (!groups.is_array() || groups.size() != 3) return Fail("\"groups\" must have three counts");
    for (size_t axis = 0; axis < 3; ++axis)
      job_.groups[axis] = Count(groups[axis], "each count of \"groups\"");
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
    const Json& words = Member(object, "words");
    if (!words.is_array()) return Fail("\"words\" must be an array");
    for (size_t i = 0; error_.empty() && i < words.size(); ++i) ReadItem(words[i], buffer);
  }

  void ReadItem(const Json& item, Buffer& buffer) {
    if (item.contains("address")) {
      CheckKeys(item, {"address", "offset"});
      references_.push_back({job_.buffers.size() - 1, buffer.bytes.size(),
                             Text(item, "address", ""), Count(Member(item, "offset"), "offset")});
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

  void Resolve(const Reference& reference) {
    place_ = absl::StrCat("buffer ", reference.buffer, ": ");
    const auto target = numbers_.find(reference.target);
    if (target == numbers_.end() || job_.buffers[target->second].kind == Buffer::kPushConstants) {
      return Fail(absl::StrCat("no buffer with an address is named ", Quote(reference.target)));
    }
    job_.buffers[reference.buffer].Write(reference.at, job_.address_size,
                                         job_.buffers[target->second].address + reference.offset);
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
  return absl::StrCat("{\"version\": ", kVersion, ", \"groups\": [",
                      absl::StrJoin(job.groups, ", "), "], \"buffers\": [",
                      absl::StrJoin(job.buffers, ",", print), "\n]}\n");
}

}  // namespace qptr::interpret
