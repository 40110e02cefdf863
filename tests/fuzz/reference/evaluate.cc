#include "tests/fuzz/reference/evaluate.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/fuzz/reference/arithmetic.h"
#include "tests/fuzz/reference/typed_module.h"

namespace qptr::fuzz::reference {
namespace {

using enum Op;
using Ids = std::span<const uint32_t>;

constexpr uint32_t kMostSteps = 5'000'000;

// A pointer keeps its matrix layout beside its address, in values and in each byte of memory.
struct Scalar {
  uint64_t bits = 0;
  Matrix matrix = 0;
};
using Value = std::vector<Scalar>;

struct Byte {
  uint8_t bits = 0;
  Matrix matrix = 0;
};
using Memory = std::map<uint64_t, std::vector<Byte>>;  // Allocations by their address.

struct Invocation {
  std::vector<Value> values;  // By id.
  Memory memory;
  size_t next = 0;  // In the module's lines. 0 once it has ended.
  uint32_t block = 0;
  std::vector<std::pair<size_t, uint32_t>> callers;  // The same two, for each call under way.
};

class Evaluator {
 public:
  Evaluator(Ids words, const Launch& launch, interpret::Job& job)
      : module_(words, launch.model), launch_(launch), job_(job) {}

  std::string Run() {
    for (const interpret::Buffer& buffer : job_.buffers) {
      for (const uint8_t byte : buffer.bytes) shared_[buffer.address].push_back({byte});
    }
    uint32_t entry = 0, lanes = 1;
    for (const Line& line : module_.lines()) {
      if (line.op == OpEntryPoint &&
          launch_.entry_point == reinterpret_cast<const char*>(&line.operands[2])) {
        entry = line.operands[1];
      }
      if (line.op == OpExecutionMode && line.operands[0] == entry) lanes = line.operands[2];
    }
    if (entry == 0) return "there is no such entry point";
    std::vector<Invocation> invocations(lanes);
    for (lane_ = 0; lane_ < lanes; ++lane_) Start(invocations[lane_], entry);
    while (error_.empty() && std::ranges::any_of(invocations, &Invocation::next)) {
      for (Invocation& invocation : invocations) RunToBarrier(invocation);
    }
    for (interpret::Buffer& buffer : job_.buffers) {
      std::ranges::transform(shared_[buffer.address], buffer.bytes.begin(), &Byte::bits);
    }
    return error_;
  }

 private:
  void Fail(const std::string& error) {
    if (error_.empty()) error_ = error;
  }
  const Value& ValueOf(uint32_t id) const { return self_->values[id]; }
  Scalar First(uint32_t id) const { return ValueOf(id).at(0); }
  uint32_t TypeOf(uint32_t id) const { return module_.Def(id).type; }
  uint32_t PointeeOf(uint32_t id) const { return module_.Def(TypeOf(id)).operands[1]; }
  uint32_t ScalarSize(uint32_t type) { return module_.Leaves(type).at(0).size; }
  int64_t Signed(uint32_t id) { return AsSigned(First(id).bits, ScalarSize(TypeOf(id))); }

  void Start(Invocation& invocation, uint32_t entry) {
    self_ = &invocation;
    invocation.values.resize(module_.bound());
    for (const Line& line : module_.lines()) {
      if (line.op == OpFunction || !error_.empty()) break;
      if (line.type == 0) continue;
      const Value& value = invocation.values[line.result] = ResultOf(line);
      if (value.size() == 1) module_.SetNumber(line.result, value[0].bits);
    }
    invocation.next = module_.PositionOf(entry) + 1;
  }

  void RunToBarrier(Invocation& invocation) {
    self_ = &invocation;
    while (invocation.next != 0 && error_.empty()) {
      const Line& line = module_.lines()[invocation.next++];
      if (++steps_ == kMostSteps) Fail("the program does not end");
      if (line.op == OpControlBarrier) return;
      Step(line);
    }
  }

  void Step(const Line& line) {
    const Ids ids = line.operands;
    switch (line.op) {
      case OpLabel:
        self_->block = line.result;
        return;
      case OpSelectionMerge:
      case OpLoopMerge:
        return;
      case OpBranch:
        return Enter(ids[0]);
      case OpBranchConditional:
        return Enter(ids[First(ids[0]).bits != 0 ? 1 : 2]);
      case OpFunctionCall:
        self_->callers.emplace_back(self_->next, self_->block);
        self_->next = module_.PositionOf(ids[0]) + 1;
        for (const uint32_t argument : ids.subspan(1)) {
          self_->values[module_.lines()[self_->next++].result] = ValueOf(argument);
        }
        return;
      case OpReturn:
      case OpReturnValue:
        self_->next = 0;
        if (self_->callers.empty()) return;
        std::tie(self_->next, self_->block) = self_->callers.back();
        self_->callers.pop_back();
        if (!ids.empty()) self_->values[module_.lines()[self_->next - 1].result] = ValueOf(ids[0]);
        return;
      case OpStore:
        return Store(First(ids[0]), TypeOf(ids[1]), ValueOf(ids[1]));
      case OpCopyMemory:
        return CopyScalars(First(ids[0]), First(ids[1]), PointeeOf(ids[0]));
      case OpCopyMemorySized:
        return Copy(First(ids[0]).bits, First(ids[1]).bits, First(ids[2]).bits);
      default:
        self_->values[line.result] = ResultOf(line);
    }
  }

  void Enter(uint32_t label) {
    std::vector<std::pair<uint32_t, Value>> phis;
    for (self_->next = module_.PositionOf(label) + 1; module_.lines()[self_->next].op == OpPhi;) {
      const Line& phi = module_.lines()[self_->next++];
      phis.emplace_back(phi.result,
                        ValueOf(*std::prev(std::ranges::find(phi.operands, self_->block))));
    }
    for (auto& [id, value] : phis) self_->values[id] = std::move(value);
    self_->block = label;
  }

  // Empty unless all the bytes lie in one allocation.
  std::span<Byte> Bytes(uint64_t address, uint64_t size) {
    for (Memory* memory : {&self_->memory, &shared_}) {
      const auto after = memory->upper_bound(address);
      if (after == memory->begin()) continue;
      auto& [start, bytes] = *std::prev(after);
      if (size <= bytes.size() && address - start <= bytes.size() - size) {
        return std::span(bytes).subspan(address - start, size);
      }
    }
    if (size != 0) Fail("an access is out of bounds");
    return {};
  }

  Value Load(Scalar pointer, uint32_t type) {
    Value value;
    for (const Leaf& leaf : module_.Leaves(type, pointer.matrix)) {
      Scalar& scalar = value.emplace_back();
      for (int shift = 0; const Byte& byte : Bytes(pointer.bits + leaf.offset, leaf.size)) {
        scalar.bits |= uint64_t{byte.bits} << std::exchange(shift, shift + 8);
        if (leaf.kind == OpTypePointer) scalar.matrix = byte.matrix;
      }
      if (leaf.kind == OpTypeBool) scalar.bits = scalar.bits != 0 ? 1 : 0;
    }
    return value;
  }

  void Store(Scalar pointer, uint32_t type, const Value& value) {
    for (size_t next = 0; const Leaf& leaf : module_.Leaves(type, pointer.matrix)) {
      Scalar scalar = value.at(next++);
      for (Byte& byte : Bytes(pointer.bits + leaf.offset, leaf.size)) {
        byte = {static_cast<uint8_t>(scalar.bits), scalar.matrix};
        scalar.bits >>= 8;
      }
    }
  }

  void Copy(uint64_t target, uint64_t source, uint64_t size) {
    const std::span<Byte> to = Bytes(target, size), from = Bytes(source, size);
    if (std::min(target - source, source - target) < size) Fail("a copy overlaps itself");
    if (error_.empty()) std::ranges::copy(from, to.begin());
  }

  void CopyScalars(Scalar target, Scalar source, uint32_t type) {
    const std::vector<Leaf>& from = module_.Leaves(type, source.matrix);
    for (size_t next = 0; const Leaf& to : module_.Leaves(type, target.matrix)) {
      Copy(target.bits + to.offset, source.bits + from[next++].offset, to.size);
    }
  }

  Scalar Variable(const Line& line) {
    const auto storage = static_cast<spv::StorageClass>(line.operands[0]);
    const auto binding = module_.Decoration(line.result, spv::Decoration::Binding);
    for (const interpret::Buffer& buffer : job_.buffers) {
      if (buffer.binding ? buffer.binding->binding == binding
                         : buffer.kind == interpret::Buffer::kPushConstants &&
                               storage == spv::StorageClass::PushConstant) {
        return {buffer.address};
      }
    }
    // No variable is larger than the room between two narrow addresses.
    const uint64_t number = (line.result ^ launch_.fill) + 0x5000;
    const Scalar pointer{number << (launch_.model.pointer_size == 4 ? 16 : 44)};
    const uint32_t type = PointeeOf(line.result);
    Memory& memory = storage == spv::StorageClass::Workgroup ? shared_ : self_->memory;
    memory[pointer.bits].assign(module_.Size(type), {launch_.fill});
    if (line.operands.size() > 1) Store(pointer, type, ValueOf(line.operands[1]));
    if (storage == spv::StorageClass::Input) Store(pointer, type, {{lane_}});
    return pointer;
  }

  Scalar Chain(uint32_t type, Scalar base, Ids indices) {
    Place place{type, base.bits, base.matrix};
    for (const uint32_t index : indices) {
      const auto number = static_cast<uint64_t>(Signed(index));
      if (number >= module_.Count(place.type)) {
        Fail("an index is out of bounds");
        break;
      }
      place = module_.Part(place, number);
    }
    const Op kind = module_.Def(place.type).op;
    return {place.offset & LowBits(8 * launch_.model.pointer_size),
            kind == OpTypeFloat ? 0 : place.matrix};
  }

  // The scalars of `whole` that literal indices name.
  std::span<Scalar> Within(std::span<Scalar> whole, uint32_t type, Ids indices) {
    for (const uint32_t index : indices) {
      for (uint32_t before = 0; before < index; ++before) {
        whole = whole.subspan(module_.Leaves(module_.Part({type}, before).type).size());
      }
      type = module_.Part({type}, index).type;
    }
    return whole.first(module_.Leaves(type).size());
  }

  Value Bitcast(uint32_t type, uint32_t id) {
    const uint32_t from = ScalarSize(TypeOf(id)), to = ScalarSize(type);
    Value result(module_.Leaves(type).size());
    for (size_t byte = 0; byte < result.size() * to; ++byte) {
      const uint64_t bits = ValueOf(id).at(byte / from).bits >> byte % from * 8 & 0xFF;
      result[byte / to].bits |= bits << byte % to * 8;
    }
    return result;
  }

  uint64_t Computed(Op op, const std::array<uint64_t, 4>& operands, uint32_t size) {
    const std::optional<uint64_t> bits = Compute(op, operands, size);
    if (!bits) Fail(absl::StrCat("opcode ", op, " is unknown or has no result"));
    return bits.value_or(0);
  }

  Value Componentwise(const Line& line) {
    if (line.type == 0 || line.operands.empty() || line.operands.size() > 4) {
      return {{Computed(line.op, {}, 4)}};
    }
    Value result(module_.Leaves(line.type).size());
    for (size_t i = 0; i < result.size(); ++i) {
      std::array<uint64_t, 4> operands = {};
      for (size_t next = 0; const uint32_t id : line.operands) {
        operands[next++] = (ValueOf(id).size() > 1 ? ValueOf(id)[i] : First(id)).bits;
      }
      result[i].bits = Computed(line.op, operands, ScalarSize(TypeOf(line.operands[0]))) &
                       LowBits(8 * ScalarSize(line.type));
    }
    return result;
  }

  Value Atomic(const Line& line) {
    const Ids ids = line.operands;
    const Value old = Load(First(ids[0]), line.type);
    uint64_t bits = old[0].bits;
    if (line.op == OpAtomicCompareExchange) {
      if (bits == First(ids[5]).bits) bits = First(ids[4]).bits;
    } else if (line.op != OpAtomicLoad) {
      bits = Computed(line.op, {bits, First(ids[3]).bits}, ScalarSize(line.type));
    }
    Store(First(ids[0]), line.type, {{bits}});
    return old;
  }

  Value ResultOf(const Line& line) {
    const Ids ids = line.operands;
    if (line.op >= OpAtomicLoad && line.op <= OpAtomicXor) return Atomic(line);
    Value result;
    switch (line.op) {
      case OpSpecConstant: {
        const auto given = launch_.specialization.find(
            module_.Decoration(line.result, spv::Decoration::SpecId).value_or(UINT32_MAX));
        return {{given == launch_.specialization.end() ? ids[0] : std::stoul(given->second)}};
      }
      case OpSpecConstantOp:
        return ResultOf({static_cast<Op>(ids[0]), line.type, line.result, ids.subspan(1)});
      case OpConstant:
        return {{(ids[0] | uint64_t{ids.back()} << 32) & LowBits(8 * ScalarSize(line.type))}};
      case OpConstantTrue:
        return {{1}};
      case OpConstantFalse:
      case OpConstantNull:
        return Value(module_.Leaves(line.type).size());
      case OpUndef:
        for (const Leaf& leaf : module_.Leaves(line.type)) {
          result.push_back({launch_.fill * (LowBits(8 * leaf.size) / 0xFF)});
        }
        return result;
      case OpConstantComposite:
      case OpCompositeConstruct:
        for (const uint32_t id : ids) std::ranges::copy(ValueOf(id), std::back_inserter(result));
        return result;
      case OpCompositeExtract: {
        const auto part = Within(self_->values[ids[0]], TypeOf(ids[0]), ids.subspan(1));
        return {part.begin(), part.end()};
      }
      case OpCompositeInsert:
        result = ValueOf(ids[1]);
        std::ranges::copy(ValueOf(ids[0]), Within(result, line.type, ids.subspan(2)).begin());
        return result;
      case OpCopyObject:
        return ValueOf(ids[0]);
      case OpSelect:
        return ValueOf(ids[First(ids[0]).bits != 0 ? 1 : 2]);
      case OpBitcast:
        return Bitcast(line.type, ids[0]);
      case OpIAddCarry:
      case OpISubBorrow: {
        const uint64_t a = First(ids[0]).bits, b = First(ids[1]).bits;
        const uint64_t wide = line.op == OpIAddCarry ? a + b : a - b;
        return {{wide & LowBits(32)}, {wide >> 32 & 1}};
      }
      case OpVariable:
        return {Variable(line)};
      case OpLoad:
        return Load(First(ids[0]), line.type);
      case OpAccessChain:
        return {Chain(PointeeOf(ids[0]), First(ids[0]), ids.subspan(1))};
      case OpUntypedAccessChainKHR:
        return {Chain(ids[0], First(ids[1]), ids.subspan(2))};
      case OpPtrAccessChain:
      case OpInBoundsPtrAccessChain: {
        Scalar base = First(ids[0]);
        base.bits += Signed(ids[1]) * module_.Size(PointeeOf(ids[0]));
        return {Chain(PointeeOf(ids[0]), base, ids.subspan(2))};
      }
      case OpPtrDiff: {
        const uint32_t size = launch_.model.pointer_size;
        const int64_t bytes =
            AsSigned((First(ids[0]).bits - First(ids[1]).bits) & LowBits(8 * size), size);
        const auto step = static_cast<int64_t>(module_.Size(PointeeOf(ids[0])));
        return {{bytes / step & LowBits(8 * ScalarSize(line.type))}};
      }
      default:
        return Componentwise(line);
    }
  }

  TypedModule module_;
  const Launch& launch_;
  interpret::Job& job_;
  Memory shared_;
  Invocation* self_ = nullptr;
  uint32_t lane_ = 0;  // Of the invocation that starts.
  uint32_t steps_ = 0;
  std::string error_;
};

}  // namespace

std::string Evaluate(std::span<const uint32_t> words, const Launch& launch, interpret::Job& job) {
  return Evaluator(words, launch, job).Run();
}

}  // namespace qptr::fuzz::reference
