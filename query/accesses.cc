#include "query/accesses.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "kernel/editing.h"
#include "qptr/effects.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "spirv/unified1/OpenCL.std.h"

namespace qptr::query {
namespace {

namespace as = ir::as;

using analysis::Access;
using ir::Id;
using ir::Op;

// What an instruction that takes typed pointers does through each.
struct Use {
  bool reads = false;
  bool writes = false;
  bool is_one_pointee = false;
};

Use UseOfOpenCl(uint32_t number) {
  switch (number) {
    case OpenCLLIB::Prefetch:
      return {};
    case OpenCLLIB::Vloadn:
    case OpenCLLIB::Vload_half:
    case OpenCLLIB::Vload_halfn:
    case OpenCLLIB::Vloada_halfn:
    case OpenCLLIB::Printf:
      return {.reads = true};
    default:  // The stores, and the functions with a second result.
      return {.writes = true, .is_one_pointee = number < OpenCLLIB::Vloadn};
  }
}

Use UseOf(const ir::Module& module, const ir::Instruction& at) {
  switch (at.op) {
    case Op::FunctionCall:
    case Op::FunctionPointerCallINTEL:
    case Op::LifetimeStart:
    case Op::LifetimeStop:
    case Op::SizeOf:
    case Op::GenericPtrMemSemantics:
    case Op::UntypedPrefetchKHR:
    case Op::RestoreMemoryINTEL:
    case Op::RawAccessChainNV:
    case Op::PtrCastToCrossWorkgroupALTERA:
    case Op::CrossWorkgroupCastToPtrALTERA:
      return {};
    default:
      break;
  }
  if (at.op == Op::ExtInst && ir::SetOf(module, as::ExtInst(at).set()) == ir::ExtSet::kOpenCl)
    return UseOfOpenCl(as::ExtInst(at).number());
  const ir::Effects effects = ir::EffectsOf(module, at);
  return {effects.reads, effects.writes, ir::ClassOf(at.op) == ir::OpClass::kAtomic};
}

Accesses AccessesOfCopy(ir::Shapes& shapes, const as::QCopy& copy) {
  const auto size = [&](uint32_t matrix_stride, uint32_t flags) {
    return ExtentOf(shapes.Of(
        ir::Access{.type = copy.value_type(), .matrix_stride = matrix_stride, .flags = flags}));
  };
  return {{copy.target(), size(copy.target_matrix_stride(), copy.target_flags()), false, true},
          {copy.source(), size(copy.source_matrix_stride(), copy.source_flags()), true, false}};
}

// Through each pointer operand, any bytes.
void AddUnbounded(Listing& listing, const analysis::Instruction& at, bool reads, bool writes) {
  for (const Id operand : at.operands) {
    if (listing.IsPointer(operand))
      listing.AccessesOf(at.index).push_back({operand, std::nullopt, reads, writes});
  }
}

void AddCallAccesses(const ir::Module& lowered, ir::Shapes& shapes, Listing& listing) {
  const auto is_by_value = [&](Id parameter) {
    return ir::HasAttribute(lowered, parameter, spv::FunctionParameterAttribute::ByVal);
  };
  const bool may_copy = std::ranges::any_of(listing.taken(), [&](Id function) {
    return std::ranges::any_of(listing.FindFunction(function)->parameters, is_by_value);
  });
  for (uint32_t index = 0; index < listing.size(); ++index) {
    const analysis::Instruction& call = listing[index];
    const ir::Instruction& read = listing.AsRead(index);
    if (listing.MayCallOut(call) || (may_copy && read.op == Op::FunctionPointerCallINTEL)) {
      AddUnbounded(listing, call, true, listing.MayCallOut(call));
      continue;
    }
    if (read.op != Op::FunctionCall) continue;
    const analysis::Function* callee = listing.FindFunction(as::FunctionCall(read).function());
    const ir::Words arguments = as::FunctionCall(read).arguments();
    if (callee == nullptr) continue;
    for (size_t at = 0; at < std::min(arguments.size(), callee->parameters.size()); ++at) {
      if (!is_by_value(callee->parameters[at])) continue;
      const as::QDeclared declared(lowered.Def(ir::DeclaredType(lowered, callee->parameters[at])));
      listing.AccessesOf(index).push_back(
          {arguments[at], shapes.Of(declared.pointee()).size, true});
    }
  }
}

}  // namespace

analysis::Size ExtentOf(const ir::Shape& shape) {
  if (shape.specialized || shape.extent >= ir::kEndless) return std::nullopt;
  return shape.extent;
}

Accesses AccessesOf(const ir::Module& lowered, ir::Shapes& shapes, const ir::Instruction& at) {
  if (const std::optional<ir::Access> access = ir::DecodeAccess(lowered, at)) {
    if (access->kind == ir::Access::kLength || access->kind == ir::Access::kTyped) return {};
    return {{access->pointer, ExtentOf(shapes.Of(*access)),
             at.op != Op::QStore && at.op != Op::AtomicStore, access->writes}};
  }
  if (at.op == Op::QCopy) return AccessesOfCopy(shapes, as::QCopy(at));
  if (const as::QCopyBytes copy(at); at.op == Op::QCopyBytes) {
    const std::optional<int64_t> bytes = ir::ConstantValue(lowered, copy.size());
    const analysis::Size size = bytes >= 0 ? analysis::Size(*bytes) : std::nullopt;
    return {{copy.target(), size, false, true}, {copy.source(), size, true, false}};
  }
  Accesses accesses;
  ir::ForEachId(lowered, at, [&](size_t, Id id) {
    const as::QTyped typed(lowered.Def(id));
    if (typed.op != Op::QTyped) return;
    const Use use = UseOf(lowered, at);
    if (!use.reads && !use.writes) return;
    accesses.push_back({id,
                        use.is_one_pointee ? ExtentOf(shapes.Of(typed.pointee())) : std::nullopt,
                        use.reads, use.writes});
  });
  return accesses;
}

void AddAccesses(const ir::Module& lowered, Listing& listing) {
  ir::Shapes shapes(lowered);
  absl::flat_hash_map<uint32_t, Accesses> by_origin;
  for (const ir::Instruction& at : lowered.code) {
    for (Access access : AccessesOf(lowered, shapes, at)) {
      const as::QTyped typed(lowered.Def(access.pointer));
      if (typed.op == Op::QTyped && !listing.IsPointer(typed.result))
        access.pointer = typed.pointer();
      by_origin[at.origin].push_back(access);
    }
  }
  for (uint32_t index = 0; index < listing.size(); ++index) {
    const analysis::Instruction& at = listing[index];
    const ir::Instruction& read = listing.AsRead(index);
    const auto found = by_origin.find(read.origin);
    if (found == by_origin.end()) {
      // Those on a descriptor heap are not lowered.
      if (read.op == Op::Load) AddUnbounded(listing, at, true, false);
      continue;
    }
    const Accesses& parts = found->second;
    if (std::ranges::all_of(parts, [&](const Access& part) {
          return std::ranges::count(at.operands, part.pointer) != 0;
        })) {
      listing.AccessesOf(index).assign(parts.begin(), parts.end());
    } else {
      // Lowering has taken it apart, as for a layout that varies.
      AddUnbounded(listing, at, std::ranges::any_of(parts, &Access::reads),
                   std::ranges::any_of(parts, &Access::writes));
    }
  }
  AddCallAccesses(lowered, shapes, listing);
}

}  // namespace qptr::query
