#include "qptr/builder.h"

#include <algorithm>
#include <utility>

#include "qptr/huge_pages.h"
#include "qptr/id_scanner.h"
#include "qptr/named_operands.h"
#include "qptr/scans.h"

namespace qptr::ir {
namespace {

void KeepFirst(Id& known, Id id) {
  if (known == 0) known = id;
}

bool IsWordType(const Module& module, Id type) {
  const as::TypeInt integer(module.Def(type));
  return integer.op == Op::TypeInt && integer.width() == 32;
}

}  // namespace

void Builder::ReserveFor(size_t instructions) {
  if (instructions <= code.capacity()) return;
  std::vector<Instruction> room = std::move(module_.spare_code);
  room.clear();
  // Large code gets room for what later passes add. Pages that stay unused cost nothing.
  constexpr size_t kLargeCode = 1 << 14;
  if (instructions > room.capacity())
    ReserveHuge(room, instructions < kLargeCode ? instructions : 2 * instructions);
  room.assign(code.begin(), code.end());
  code = std::move(room);
}

void Builder::Commit() {
  code.insert(code.end(), generated.begin(), generated.end());
  if (!replacements_.empty()) {
    for (const uint32_t at : ScanNaming(module_, code, replacements_))
      code[at] = MapIds(module_, code[at], [&](Id id) { return ReplacementOf(id); });
  }
  replacements_.clear();
  if (module_.code.capacity() > module_.spare_code.capacity())
    module_.spare_code.swap(module_.code);
  module_.code = std::exchange(code, {});
  generated.clear();
}

Id Builder::ReplacementOf(Id id) const {
  return id < replacements_.size() && replacements_[id] != 0 ? replacements_[id] : id;
}

Id& Builder::Known(Op op, Id type, Words operands) {
  if (op == Op::Constant && operands.size() == 1)
    return constants_[uint64_t{type} << 32 | operands[0]];
  if (operands.size() <= 2) {
    const uint64_t low = operands.empty() ? 0 : operands.front();
    const uint64_t high = operands.empty() ? 0 : operands.back();
    return short_globals_[{uint64_t{type} << 32 | operands.size() << 16 | Word(op),
                           high << 32 | low}];
  }
  Operands key = {Word(op), type};
  key.insert(key.end(), operands.begin(), operands.end());
  return long_globals_[std::move(key)];
}

// Also finds the null constants, of which there are as few.
void Builder::FindTypes() {
  constexpr size_t kUsualTypes = 28;
  short_globals_.reserve(kUsualTypes);
  for (const uint32_t at :
       PositionsOf<Op::TypeVoid, Op::TypeBool, Op::TypeInt, Op::TypeFloat, Op::TypeVector,
                   Op::TypeFunction, Op::QType, Op::TypeUntypedPointerKHR, Op::ConstantNull>(
           module_.globals)) {
    const Instruction& global = module_.globals[at];
    if (global.op != Op::TypeUntypedPointerKHR ||
        !module_.Has(global.result, Decoration::ArrayStride))
      KeepFirst(Known(global.op, global.type, global.operands()), global.result);
  }
}

void Builder::FindConstants() {
  constexpr size_t kUsualNewConstants = 8;
  const Positions constants = PositionsOf<Op::Constant>(module_.globals);
  constants_.reserve(constants.size() + kUsualNewConstants);
  for (const uint32_t at : constants) {
    const Instruction& constant = module_.globals[at];
    if (module_.Def(constant.type).op == Op::TypeInt)
      KeepFirst(Known(constant.op, constant.type, constant.operands()), constant.result);
  }
}

void Builder::FindIndices() {
  for (const Instruction& global : module_.globals) {
    if (global.op == Op::Constant && IsWordType(module_, global.type))
      indices_.try_emplace(as::Scalar(global).low_word(), global.result);
  }
}

// Of `type`, or for 0 of any integer type of 32 bits. Null if the value is not small beside the
// module. The table grows fast, so the globals are searched only a few times.
Id* Builder::FindSmall(Id type, uint32_t value, SmallConstants& constants) const {
  constexpr size_t kAlwaysSmall = 64, kValuesPerGlobal = 8;
  if (value < constants.size()) return &constants[value];
  if (value >= kAlwaysSmall + kValuesPerGlobal * module_.globals.size()) return nullptr;
  constants.resize(std::max({kAlwaysSmall, size_t{4} * value, module_.globals.size()}));
  for (const uint32_t at : PositionsOf<Op::Constant>(module_.globals)) {
    const as::Scalar constant(module_.globals[at]);
    if (constant.low_word() < constants.size() &&
        (type != 0 ? constant.type == type : IsWordType(module_, constant.type)))
      KeepFirst(constants[constant.low_word()], constant.result);
  }
  return &constants[value];
}

Id Builder::Global(Op op, Id type, Words operands) {
  if (!std::exchange(found_types_, true)) FindTypes();
  const bool is_word = op == Op::Constant && type == uint_ && operands.size() == 1;
  Id* id = is_word ? FindSmall(type, operands[0], small_constants_) : nullptr;
  if (id == nullptr) {
    if (op == Op::Constant && !std::exchange(found_constants_, true)) FindConstants();
    id = &Known(op, type, operands);
  }
  if (*id == 0) *id = NewGlobal(op, type, operands);
  return *id;
}

Id Builder::NewGlobal(Op op, Id type, Words operands) {
  return module_.globals.emplace_back(module_.Make(op, type, module_.NewId(), operands, origin))
      .result;
}

Id Builder::Constant(Id type, int64_t value) {
  const as::TypeInt integer(module_.Def(type));
  auto low = static_cast<uint32_t>(value);
  if (integer.width() > 32)
    return Global(Op::Constant, type, {low, static_cast<uint32_t>(value >> 32)});
  if (integer.width() < 32 && integer.signedness() == 0) low &= (1U << integer.width()) - 1;
  return Global(Op::Constant, type, {low});
}

Id Builder::Index(int64_t value) {
  const auto word = static_cast<uint32_t>(value);
  Id* id = FindSmall(0, word, small_indices_);
  if (id == nullptr) {
    if (!std::exchange(found_indices_, true)) FindIndices();
    id = &indices_[word];
  }
  if (*id == 0) *id = Constant(word);
  return *id;
}

Id Builder::Glsl() {
  if (glsl_ != 0) return glsl_;
  for (const Instruction& import : module_.imports) {
    if (SetOf(module_, import.result) == ExtSet::kGlsl) return glsl_ = import.result;
  }
  glsl_ = module_.NewId();
  module_.imports.push_back(
      module_.Make(Op::ExtInstImport, 0, glsl_, EncodeString("GLSL.std.450")));
  return glsl_;
}

Id Builder::Emit(Op op, Id type, Words operands) {
  const Id result = type != 0 ? module_.NewId() : 0;
  EmitAs(result, op, type, operands);
  return latest_ = result;
}

void Builder::EmitAs(Id result, Op op, Id type, Words operands) {
  Append(code, module_.Make(op, type, result, operands, origin));
}

void Builder::DefineAs(Id result, Id value) {
  if (value == latest_ && !code.empty() && code.back().result == value) {
    code.back().result = result;
    module_.Define(code.back());
    module_.Define({.result = value});
    return;
  }
  const Id type = module_.TypeOf(result) != 0 ? module_.TypeOf(result) : module_.TypeOf(value);
  const Instruction copy = module_.Make(Op::CopyObject, type, result, {value}, origin);
  if (module_.Has(result, Decoration::NonUniform)) return code.push_back(copy);
  if (result >= replacements_.size()) replacements_.resize(std::max(module_.bound(), result + 1));
  replacements_[result] = ReplacementOf(value);
}

Id Builder::Bitcast(Id type, Id value) {
  const as::Unary definition(module_.Def(value));
  if (definition.type == type) return value;
  if (definition.op == Op::Bitcast && module_.TypeOf(definition.operand()) == type)
    return definition.operand();
  return Emit(Op::Bitcast, type, {value});
}

Id Builder::Select(Id type, Id condition, Id if_true, Id if_false) {
  const as::TypeVector vector(module_.Def(type));
  if (vector.op == Op::TypeVector && module_.version < kSpirv14) {
    condition = Emit(Op::CompositeConstruct, Vector(Bool(), vector.component_count()),
                     Operands(vector.component_count(), condition));
  }
  return Emit(Op::Select, type, {condition, if_true, if_false});
}

Id Builder::Resize(Id type, Id value, bool is_signed) {
  const as::TypeInt target(module_.Def(type));
  const uint32_t width = WidthOf(value);
  if (const auto constant = ConstantValue(module_, value);
      constant && target.width() >= 32 && (is_signed || *constant >= 0)) {
    return Constant(type, *constant);
  }
  if (width == target.width()) return Bitcast(type, value);
  const bool is_unsigned_type = target.signedness() == 0;
  if (width > target.width())
    return Emit(is_unsigned_type ? Op::UConvert : Op::SConvert, type, {value});
  if (is_signed) return Emit(Op::SConvert, type, {value});
  return Bitcast(type, Emit(Op::UConvert, Uint(target[0]), {value}));
}

Id Builder::Apply(Op op, Id a, uint32_t b) {
  const bool scales = op == Op::IMul || op == Op::SDiv || op == Op::UDiv;
  if (b == (scales ? 1 : op == Op::BitwiseAnd ? ~0U : 0)) return a;
  if (op == Op::IAdd && static_cast<int32_t>(b) < 0) return Apply2(Op::ISub, a, Constant(-b));
  return Apply2(op, a, Constant(b));
}

Id Builder::Offset(Id pointer, int64_t offset) {
  if (offset == 0) return pointer;
  return Emit(Op::QOffset, Pointer(),
              {pointer, static_cast<uint32_t>(offset), static_cast<uint32_t>(offset >> 32)});
}

Id Builder::Element(Id pointer, Id index, uint32_t stride, uint32_t count, Id length) {
  return Emit(Op::QIndex, Pointer(), {pointer, index, stride, count, length, 0, 0, 0});
}

Id Builder::Load(Id type, const Access& access) {
  Operands operands = {access.pointer, access.matrix_stride, access.flags};
  access.memory.ForRead().AppendTo(operands);
  return Emit(Op::QLoad, type, operands);
}

void Builder::Store(Id value, const Access& access) {
  Operands operands = {access.pointer, value, access.matrix_stride, access.flags};
  access.memory.ForWrite().AppendTo(operands);
  Emit(Op::QStore, 0, operands);
}

}  // namespace qptr::ir
