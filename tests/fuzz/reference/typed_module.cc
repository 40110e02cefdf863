#include "tests/fuzz/reference/typed_module.h"

#include <algorithm>
#include <bit>

#include "spirv-tools/libspirv.hpp"

namespace qptr::fuzz::reference {
namespace {

uint64_t AlignUp(uint64_t offset, uint64_t alignment) {
  return offset + (alignment - offset % alignment) % alignment;
}

bool IsComposite(Op kind) {
  return kind == Op::OpTypeVector || kind == Op::OpTypeMatrix || kind == Op::OpTypeArray ||
         kind == Op::OpTypeRuntimeArray || kind == Op::OpTypeStruct;
}

}  // namespace

TypedModule::TypedModule(std::span<const uint32_t> words, const PointerModel& model)
    : model_(model), positions_(words[3]), numbers_(words[3]) {
  struct Reader {
    std::span<const uint32_t> left;
    std::vector<Line>& lines;
  } reader{words.subspan(5), lines_};
  const auto add = [](void* data, const spv_parsed_instruction_t* parsed) {
    auto& [left, lines] = *static_cast<Reader*>(data);
    const size_t head = 1 + (parsed->type_id != 0 ? 1 : 0) + (parsed->result_id != 0 ? 1 : 0);
    lines.push_back({static_cast<Op>(parsed->opcode), parsed->type_id, parsed->result_id,
                     left.first(parsed->num_words).subspan(head)});
    left = left.subspan(parsed->num_words);
    return SPV_SUCCESS;
  };
  const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  spvBinaryParse(context.CContext(), &reader, words.data(), words.size(), nullptr, add, nullptr);

  for (size_t position = 0; position < lines_.size(); ++position) {
    const auto& [op, type, result, operands] = lines_[position];
    positions_[result] = position;
    if (op == Op::OpDecorate) decorations_[{operands[0], kWhole, operands[1]}] = operands.back();
    if (op == Op::OpMemberDecorate) {
      decorations_[{operands[0], operands[1], operands[2]}] = operands.back();
    }
  }
}

std::optional<uint32_t> TypedModule::Decoration(uint32_t id, spv::Decoration decoration,
                                                uint32_t member) const {
  const auto found = decorations_.find({id, member, static_cast<uint32_t>(decoration)});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

uint64_t TypedModule::Count(uint32_t type) const {
  const Line& line = Def(type);
  if (line.op == Op::OpTypeStruct) return line.operands.size();
  if (line.op == Op::OpTypeRuntimeArray) return INT32_MAX;
  return line.op == Op::OpTypeArray ? numbers_[line.operands[1]] : line.operands[1];
}

// That of an array, a matrix or a struct with such a part.
uint64_t TypedModule::OuterAlignment(uint32_t part) const {
  return std::max<uint64_t>(Alignment(part),
                            model_.default_layout == DefaultLayout::kStd140 ? 16 : 1);
}

uint64_t TypedModule::Alignment(uint32_t type) const {
  const Line& line = Def(type);
  if (!IsComposite(line.op)) return Size(type);
  if (line.op == Op::OpTypeVector) {
    const bool is_packed = model_.default_layout == DefaultLayout::kC;
    return Size(line.operands[0]) * (is_packed ? 1 : std::bit_ceil(Count(type)));
  }
  if (line.op != Op::OpTypeStruct) return OuterAlignment(line.operands[0]);
  uint64_t alignment = 1;
  for (const uint32_t member : line.operands) {
    alignment = std::max(alignment, OuterAlignment(member));
  }
  return alignment;
}

uint64_t TypedModule::Stride(uint32_t sequence, Matrix matrix) const {
  const Line& line = Def(sequence);
  const uint32_t element = line.operands[0];
  if (line.op == Op::OpTypeVector) return matrix < 0 ? -matrix : Size(element);
  if (line.op == Op::OpTypeMatrix && matrix != 0) {
    return matrix < 0 ? Size(Def(element).operands[0]) : matrix;
  }
  if (const auto stride = Decoration(sequence, spv::Decoration::ArrayStride)) return *stride;
  return AlignUp(Size(element, matrix), OuterAlignment(element));
}

const std::vector<Place>& TypedModule::Members(uint32_t type) const {
  const auto [known, is_new] = members_.try_emplace(type);
  std::vector<Place>& members = known->second;
  uint64_t end = 0;
  for (uint32_t number = 0; is_new && number < Count(type); ++number) {
    Place member{Def(type).operands[number]};
    member.offset = Decoration(type, spv::Decoration::Offset, number)
                        .value_or(AlignUp(end, Alignment(member.type)));
    member.matrix =
        static_cast<Matrix>(Decoration(type, spv::Decoration::MatrixStride, number).value_or(0));
    if (Decoration(type, spv::Decoration::RowMajor, number)) member.matrix = -member.matrix;
    end = member.offset + Size(member.type, member.matrix);
    members.push_back(member);
  }
  return members;
}

uint64_t TypedModule::Size(uint32_t type, Matrix matrix) const {
  const Line& line = Def(type);
  switch (line.op) {
    case Op::OpTypeInt:
    case Op::OpTypeFloat:
      return line.operands[0] / 8;
    case Op::OpTypeBool:
      return model_.bool_size;
    case Op::OpTypePointer:
    case Op::OpTypeUntypedPointerKHR:
      return model_.pointer_size;
    case Op::OpTypeRuntimeArray:
      return 0;
    case Op::OpTypeStruct: {
      uint64_t end = 0;
      for (const Place& member : Members(type)) {
        end = std::max(end, member.offset + Size(member.type, member.matrix));
      }
      return AlignUp(end, Alignment(type));
    }
    default:
      if (line.op == Op::OpTypeMatrix && matrix < 0) return -matrix * Count(line.operands[0]);
      return Count(type) * Stride(type, matrix);
  }
}

Place TypedModule::Part(const Place& whole, uint64_t number) const {
  const Line& line = Def(whole.type);
  if (line.op != Op::OpTypeStruct) {
    return {line.operands[0], whole.offset + number * Stride(whole.type, whole.matrix),
            whole.matrix};
  }
  Place member = Members(whole.type)[number];
  member.offset += whole.offset;
  return member;
}

const std::vector<Leaf>& TypedModule::Leaves(uint32_t type, Matrix matrix) {
  const auto [known, is_new] = leaves_.try_emplace({type, matrix});
  std::vector<Leaf>& leaves = known->second;
  if (!is_new) return leaves;
  if (!IsComposite(Def(type).op)) {
    return leaves = {{Def(type).op, static_cast<uint32_t>(Size(type)), 0}};
  }
  for (uint64_t number = 0; number < Count(type); ++number) {
    const Place part = Part({type, 0, matrix}, number);
    for (const Leaf& leaf : Leaves(part.type, part.matrix)) {
      leaves.push_back({leaf.kind, leaf.size, part.offset + leaf.offset});
    }
  }
  return leaves;
}

}  // namespace qptr::fuzz::reference
