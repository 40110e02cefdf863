// Makes variables, buffers and heaps, and what they hold at first.

#include <algorithm>
#include <numeric>

#include "tests/fuzz/programs/generator.h"

namespace qptr::fuzz {
namespace {

using absl::StrCat;
using interpret::Buffer;

constexpr uint32_t kBufferAlignment = 16;
constexpr uint32_t kNodes = 6;
constexpr const char* kPhysical = "PhysicalStorageBuffer";

}  // namespace

std::string Generator::ClassFor(const std::string& storage) const {
  if (Has(kKernel) && storage != "Function" && storage != "Workgroup") {
    return storage == "PushConstant" ? "Function"
           : storage == "Uniform"    ? "UniformConstant"
                                     : "CrossWorkgroup";
  }
  return style_.true_classes ? storage : "Generic";
}

Value Generator::NewVariable(const Type* type) {
  const Promise promise{type->plain_bytes(), type->alignment};
  Value variable{NewId(), types_.Pointer(type, ClassFor("Function"), promise), own_life_,
                 ++last_root_};
  absl::StrAppend(&variables_, variable.id, " = OpVariable ", variable.type->id, " Function\n");
  own_roots_.push_back(variable.root);
  return variable;
}

// Only a buffer can promise more than its type does.
Value Generator::NewRoot(const Type* pointee, Promise least, Life life) {
  const bool needs_buffer =
      least.bytes > pointee->plain_bytes() || least.alignment > pointee->scalar_size;
  const uint32_t place = choices_.Below(!pointee->has_pointer ? 8 : Has(kSharedPointers) ? 4 : 3);
  if (!pointee->has_pointer && (needs_buffer || place > 3)) {
    roots_.push_back(NewBuffer(pointee, least));
  } else if (place >= 2 || life < own_life_) {
    roots_.push_back(NewGlobal(pointee, place == 3 ? "Workgroup" : "Private"));
  } else {
    const Value contents = Make(pointee, Life::kCall, 1);
    Value variable = NewVariable(pointee);
    Store(variable, contents);
    scope_.push_back({.value = variable});
    return variable;
  }
  return Reach(roots_.back());
}

Generator::Root Generator::NewGlobal(const Type* pointee, const std::string& storage,
                                     bool for_each_lane) {
  Root root{
      .has_lanes = for_each_lane && style_.lanes > 1 && (storage == "Workgroup" || Has(kKernel)),
      .needs_store = true};
  const Type* type = root.has_lanes ? types_.Array(pointee, style_.lanes) : pointee;
  const Promise promise{pointee->plain_bytes(), pointee->alignment};
  root.pointer = types_.Pointer(pointee, ClassFor(storage), promise);
  const Type* pointer = types_.Pointer(type, ClassFor(storage), promise);
  if (Has(kKernel) && choices_.Percent(40)) {
    root.variable = InArgument(pointer);
    return root;
  }
  std::string instruction =
      StrCat("OpVariable ", pointer->id, " ", Has(kKernel) ? pointer->storage : storage);
  if (storage == "Private" && !pointee->has_pointer && choices_.Percent(Has(kKernel) ? 60 : 20)) {
    absl::StrAppend(&instruction, " ",
                    Has(kKernel) && choices_.Percent(80) ? Initial(type).id : Null(type));
    root.needs_store = false;
  }
  root.variable = {types_.Add("global", instruction), pointer, Life::kProgram, ++last_root_};
  return root;
}

size_t Generator::AddRandomBuffer(uint32_t size) {
  interpret::Job& job = program_.job;
  for (uint8_t& byte : job.Add(StrCat(job.buffers.size()), RoundUp(size, 4)).bytes) {
    byte = random_() >> 8;
  }
  return job.buffers.size() - 1;
}

Value Generator::Bind(const Type* type, Buffer::Kind kind, uint32_t size) {
  Buffer& buffer = program_.job.buffers[AddRandomBuffer(std::max(size, type->size))];
  buffer.kind = kind;
  const std::string storage = std::array{"StorageBuffer", "Uniform", "PushConstant"}[kind];
  const Type* pointer = types_.Pointer(type, ClassFor(storage), {.alignment = kBufferAlignment});
  if (Has(kKernel)) return BindArgument(pointer);
  std::string decorations;
  if (kind == Buffer::kPushConstants) {
    has_push_constants_ = true;
  } else {
    buffer.binding = {.binding = bindings_};
    decorations = StrCat("OpDecorate $ DescriptorSet 0\nOpDecorate $ Binding ", bindings_++, "\n");
  }
  return {types_.Add("buffer", StrCat("OpVariable ", pointer->id, " ", storage), decorations),
          pointer, Life::kProgram, ++last_root_};
}

Generator::Root Generator::NewBuffer(const Type* pointee, Promise least) {
  Root root{.form = choices_.Among({Root::kDirect, Root::kInBlock, Root::kBehindAddress}),
            .has_lanes = style_.lanes > 1 && least.writable,
            .is_buffer = true};
  if (root.form == Root::kBehindAddress && !HasAddresses()) root.form = Root::kDirect;
  Buffer::Kind kind = Buffer::kStorage;
  if (root.form == Root::kBehindAddress || (!least.writable && least.bytes <= pointee->size)) {
    kind = choices_.Among({Buffer::kStorage, Buffer::kUniform, Buffer::kPushConstants});
    if (kind == Buffer::kPushConstants && has_push_constants_) kind = Buffer::kUniform;
  }
  Promise promise{std::max(least.bytes, pointee->size), kBufferAlignment, least.writable};
  const Type* whole = pointee;
  uint32_t size = promise.bytes;
  // The padding at the ends of a push constant is not the host's to give.
  if (kind == Buffer::kPushConstants && root.form != Root::kBehindAddress && !pointee->is_dense) {
    if (least.bytes != 0) kind = Buffer::kUniform;
    promise.bytes = least.bytes;
  }
  if (root.has_lanes) {
    const uint32_t stride = RoundUp(size, std::max(least.alignment, pointee->scalar_size));
    promise.alignment = std::gcd(promise.alignment, stride);
    // A Kernel has no strides, and its chains may give a pointer to any type.
    whole = Has(kKernel) ? types_.Array(types_.Array(types_.Integer(1), stride), style_.lanes)
                         : types_.Array(pointee, choices_.Percent(50) ? 0 : style_.lanes, stride);
    size = style_.lanes * stride;
  }
  if (root.form == Root::kBehindAddress) {
    root.pointer = types_.Pointer(pointee, ClassFor(kPhysical), promise);
    const Type* held = types_.Pointer(whole, ClassFor(kPhysical), promise);
    if (choices_.Percent(50)) held = types_.Address(held, AddressInteger());
    const uint64_t address = program_.job.buffers[AddRandomBuffer(size)].address;
    root.variable = Bind(held, kind, held->size);
    program_.job.buffers.back().Write(0, held->size, address);
    return root;
  }
  if (root.form == Root::kInBlock) whole = types_.Struct({{whole}}, {0}, /*is_block=*/true);
  root.variable = Bind(whole, kind, size);
  root.pointer = types_.Pointer(pointee, root.variable.type->storage, promise);
  return root;
}

Value Generator::Reach(const Root& root) {
  Value pointer = Visible(root.variable);
  std::string indices = root.form == Root::kInBlock ? Word(0) : "";
  if (root.form == Root::kBehindAddress) {
    pointer = Emit("OpLoad", pointer.pointee(), pointer.id);
    if (pointer.type->kind == Type::kAddress) pointer = FromAddress(pointer, pointer.pointee());
  }
  if (root.has_lanes) {
    absl::StrAppend(&indices, " ", Lane().id);
  }
  if (!indices.empty()) pointer = Emit("OpAccessChain", root.pointer, pointer.id, indices);
  return {pointer.id, root.pointer, Life::kProgram, root.variable.root};
}

// A value that needs nothing to have been written yet. Its scalars all differ.
Value Generator::Initial(const Type* type) {
  if (type->kind == Type::kAddress) return ToAddress(Initial(type->element), type);
  if (type->kind == Type::kPointer) {
    const Type* pointee = type->element;
    const bool is_local = pointee->has_pointer;
    roots_.push_back(is_local ? NewGlobal(pointee, "Private") : NewBuffer(pointee, type->promise));
    return Retype(Reach(roots_.back()), type);
  }
  if (type->has_pointer) {
    return Construct(type, Life::kProgram, [&](const Type* part) { return Initial(part); });
  }
  std::string instruction = StrCat("OpConstant ", type->id, " ", random_() % 100);
  if (type->kind == Type::kInteger) {
    const uint64_t high = random_();
    return {types_.Constant(type, high << 33 ^ random_()), type};
  }
  if (type->kind == Type::kBool) {
    instruction = StrCat(random_() % 2 != 0 ? "OpConstantTrue " : "OpConstantFalse ", type->id);
  } else if (type->IsComposite()) {
    instruction = "OpConstantComposite " + type->id;
    for (uint32_t number = 0; number < type->count; ++number) {
      absl::StrAppend(&instruction, " ", Initial(type->Part(number)).id);
    }
  }
  return {types_.Declare("constant", instruction), type};
}

// Follows the links of a new graph of nodes, which has cycles and nulls.
void Generator::WalkHeap() {
  const bool has_integers = choices_.Percent(40);
  const Type* data = AnyData(1);
  const Type* link = has_integers ? AddressInteger() : types_.Open();
  const Type* node = types_.Struct({{link}, {data}, {link}});
  if (!has_integers) types_.Close(link, node, ClassFor(kPhysical));
  const Type* to_node = types_.Pointer(node, ClassFor(kPhysical), {});
  const Type* to_link = types_.Pointer(link, ClassFor(kPhysical), {});
  const bool writable = style_.lanes == 1;
  const uint32_t stride = RoundUp(node->size, kBufferAlignment);
  const Type* to_data =
      types_.Pointer(data, ClassFor(kPhysical),
                     {data->size, std::gcd(kBufferAlignment, node->members[1].offset), writable});

  Buffer& heap = program_.job.buffers[AddRandomBuffer(kNodes * stride)];
  const uint64_t address = heap.address;
  for (uint32_t number = 0; number < 2 * kNodes; ++number) {
    const uint32_t target = random_() % (kNodes + 1);
    heap.Write(number / 2 * stride + node->members[number % 2 * 2].offset, link->size,
               target == kNodes ? 0 : address + target * stride);
  }
  const Value head = Bind(link, choices_.Among({Buffer::kStorage, Buffer::kUniform}), link->size);
  program_.job.buffers.back().Write(0, link->size, address);

  const auto follow = [&](const Value& at) {
    const Value held = Emit("OpLoad", link, at.id);
    return has_integers ? FromAddress(held, to_node) : Value{held.id, to_node};
  };
  const auto visit = [&](const Value& at) {
    Remember(Emit("OpAccessChain", to_data, at.id, Word(1)));
    Observe(Recall(scope_.back()));
    Statements();
    const Value left = Emit("OpAccessChain", to_link, at.id, Word(0));
    const Value right = Emit("OpAccessChain", to_link, at.id, Word(2));
    Value next = follow(
        choices_.Percent(50) ? Emit("OpSelect", to_link, Condition().id, left.id, right.id) : left);
    if (writable && choices_.Percent(30)) {
      Do("OpStore", right.id, has_integers ? ToAddress(at, link).id : at.id);
    }
    return next;
  };
  const Value first = follow(Visible(head));
  Loop({Word(4), word_}, first, visit,
       [&](const Value& at) { return Emit("OpPtrNotEqual", types_.Bool(), at.id, Null(to_node)); });
}

}  // namespace qptr::fuzz
