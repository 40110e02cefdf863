#include "interpret/inputs.h"

#include <algorithm>
#include <deque>
#include <random>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "interpret/value.h"

namespace qptr::interpret {
namespace {

using ir::Shape;

constexpr size_t kTailBytes = 16 << 10;  // For an array of unknown length.
constexpr size_t kMostBytes = 16 << 20;  // Of all buffers. A shader that needs more faults.
constexpr size_t kMostBuffers = 1024;
constexpr int64_t kMostElements = 64;  // Of a descriptor array.
constexpr int64_t kUsualElements = 16;
// Lists and trees end in null after this many links.
constexpr uint32_t kHeapDepth = 5;
// How many buffers the pointers of one type at one depth choose from.
constexpr uint32_t kHeapWidth = 3;

class JobBuilder {
 public:
  JobBuilder(ir::Layouts& layouts, uint32_t address_size, uint32_t seed)
      : layouts_(layouts), seed_(seed), random_(seed) {
    job_.address_size = address_size;
  }

  // Null once the job is full.
  Buffer* Add(std::string name, size_t size, const std::vector<const Shape*>& views,
              uint32_t depth = 0, uint32_t step = 0) {
    size = ir::RoundUp(size, 4);
    if (job_.buffers.size() == kMostBuffers || size > kMostBytes - total_) return nullptr;
    total_ += size;
    for (const Shape* view : views) pending_.push_back({job_.buffers.size(), view, depth, step});
    Buffer& buffer = job_.Add(std::move(name), size);
    for (size_t at = 0; at < size; at += 4) buffer.Write(at, 4, RandomWord());
    return &buffer;
  }

  Job Finish() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const Contents contents = pending_.front();
      const int64_t size = std::ssize(job_.buffers[contents.buffer].bytes);
      for (int64_t at = 0; at < size; at += contents.step == 0 ? size : contents.step) {
        Fill(contents, *contents.shape, at);
      }
    }
    return std::move(job_);
  }

 private:
  struct Contents {
    size_t buffer;
    const Shape* shape;
    uint32_t depth;
    uint32_t step;  // After which the shape repeats, or 0.
  };

  // Small numbers stay in bounds as indices and counts, and large ones tell more bytes apart.
  uint32_t RandomWord() {
    const uint32_t word = random_();
    constexpr uint32_t kMasks[] = {3, 0xFFFF'FFFF, 15, 1};
    return seed_ % 5 < 4 ? word & kMasks[seed_ % 5] : word >> random_() % 32;
  }

  void Fill(const Contents& contents, const Shape& shape, int64_t offset) {
    const int64_t size = std::ssize(job_.buffers[contents.buffer].bytes);
    if (offset < 0 || offset >= size || --fuel_ < 0) return;
    if (shape.kind == Shape::kPointer || shape.kind == Shape::kFloat) {
      const uint64_t bits = shape.kind == Shape::kPointer
                                ? AddressFor(shape, contents.depth + 1)
                                : EncodeFloat(random_() % 1024 / 64.0 - 4, 8 * shape.size);
      job_.buffers[contents.buffer].Write(offset, shape.size, bits);
    } else if (shape.IsSequence()) {
      for (int64_t i = 0; (shape.count == 0 || i < shape.count) && fuel_ > 0 &&
                          offset + i * shape.stride < size && shape.stride != 0;
           ++i) {
        Fill(contents, *shape.element, offset + i * shape.stride);
      }
    }
    for (const ir::Field& field : shape.fields) Fill(contents, *field.shape, offset + field.offset);
  }

  uint64_t AddressFor(const Shape& pointer, uint32_t depth) {
    if (depth > kHeapDepth) return 0;
    const ir::AddressType type = layouts_.regions().TypeOf(pointer);
    const auto [found, is_new] = heap_.try_emplace({type.pointee, depth, random_() % kHeapWidth});
    if (!is_new) return found->second;
    const Shape& pointee = type.pointee != nullptr ? *type.pointee : layouts_.shapes().Unsigned(4);
    const bool is_array = type.step != 0 || pointee.extent == ir::kEndless;
    const Buffer* buffer =
        Add(absl::StrCat("heap ", heap_.size()), pointee.size + (is_array ? kTailBytes : 0),
            {&pointee}, depth, type.step);
    return found->second = buffer != nullptr ? buffer->address : 0;
  }

  ir::Layouts& layouts_;
  const uint32_t seed_;
  std::mt19937 random_;
  Job job_;
  size_t total_ = 0;
  int64_t fuel_ = kMostBytes;  // Members may overlap, so that sizes do not bound the work.
  std::deque<Contents> pending_;
  std::map<std::tuple<const Shape*, uint32_t, uint32_t>, uint64_t> heap_;
};

}  // namespace

InputMaker::InputMaker(ir::Module& module) : address_size_(module.model.pointer_size) {
  Cover(module);
  // With the loosest rules on layout, no pointer is hidden in a carrier. A module that cannot be
  // legalized can still be run, on plain numbers.
  const ir::Target loosest{.vulkan = false, .scalar_block_layout = true};
  if (!ir::LegalizeFlow(module, loosest, legalized_).empty()) return;
  for (const ir::Allocation& allocation : legalized_.layouts.allocations()) {
    if (!ir::IsBufferClass(allocation.root.storage)) continue;
    std::vector<const Shape*>& views = NeedOf(module, allocation.root.id).views;
    views.insert(views.end(), allocation.views.begin(), allocation.views.end());
  }
}

InputMaker::Need& InputMaker::NeedOf(const ir::Module& module, ir::Id variable) {
  if (ir::VariableOp(module.Def(variable)).storage == ir::StorageClass::PushConstant) {
    return needs_[std::nullopt];
  }
  return needs_[Binding::Of(module, variable)];
}

void InputMaker::Cover(const ir::Module& module) {
  for (const ir::Instruction& global : module.globals) {
    const ir::VariableOp variable(global);
    if (global.op != ir::Op::QVariable || !ir::IsBufferClass(variable.storage)) continue;
    Need& need = NeedOf(module, global.result);
    if (variable.storage == ir::StorageClass::PushConstant) {
      need.kind = Buffer::kPushConstants;
    } else if (variable.storage == ir::StorageClass::StorageBuffer ||
               (variable.flags & ir::kBufferBlockVariable) != 0) {
      need.kind = Buffer::kStorage;
    }
    const bool is_unsized = (variable.flags & ir::kUnsizedVariable) != 0;
    need.size = std::max(need.size, variable.size + (is_unsized ? kTailBytes : 0));
    int64_t elements = 1;
    for (const ir::Id length : variable.descriptor_lengths) {
      const int64_t count = ir::ConstantValue(module, length).value_or(kUsualElements);
      elements = std::clamp<int64_t>(ir::SaturatingMultiply(elements, count), 1, kMostElements);
    }
    need.elements = std::max<size_t>(need.elements, elements);
  }
}

Job InputMaker::Make(uint32_t seed) {
  JobBuilder builder(legalized_.layouts, address_size_, seed);
  for (const auto& [binding, need] : needs_) {
    for (uint32_t element = 0; element < need.elements; ++element) {
      std::string name = binding ? absl::StrCat(binding->set, ".", binding->binding) : "push";
      if (need.elements > 1) absl::StrAppend(&name, "[", element, "]");
      Buffer* buffer = builder.Add(std::move(name), need.size, need.views);
      if (buffer == nullptr) break;
      buffer->kind = need.kind;
      if (binding) buffer->binding = {binding->set, binding->binding, element};
    }
  }
  return builder.Finish();
}

}  // namespace qptr::interpret
