#include "qptr/capabilities.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "qptr/grammar.h"
#include "qptr/keywords.h"
#include "qptr/named_operands.h"

namespace qptr::ir {
namespace {

// The sorts of number that need a capability, as bits.
using Sorts = uint8_t;
constexpr Sorts kInt8 = 1, kInt16 = 2, kInt64 = 4, kFloat16 = 8, kFloat64 = 16;

// Where they need it, as bits.
enum Where : uint8_t { kAnywhere = 1, kStorage = 2, kUniform = 4, kPushed = 8 };

struct Optional {
  Capability capability;
  Sorts sorts;
  uint8_t where = kAnywhere;
  std::string_view extension = {};
  uint32_t core_from = 0;
};

constexpr std::string_view k8Bit = "SPV_KHR_8bit_storage", k16Bit = "SPV_KHR_16bit_storage";
constexpr Sorts kAny16 = kInt16 | kFloat16;
constexpr Optional kOptional[] = {
    {Capability::Int8, kInt8},
    {Capability::Int16, kInt16},
    {Capability::Int64, kInt64},
    {Capability::Float16, kFloat16},
    {Capability::Float64, kFloat64},
    {Capability::StorageBuffer8BitAccess, kInt8, kStorage, k8Bit, kSpirv15},
    {Capability::UniformAndStorageBuffer8BitAccess, kInt8, kStorage | kUniform, k8Bit, kSpirv15},
    {Capability::StoragePushConstant8, kInt8, kPushed, k8Bit, kSpirv15},
    {Capability::StorageBuffer16BitAccess, kAny16, kStorage, k16Bit, kSpirv13},
    {Capability::UniformAndStorageBuffer16BitAccess, kAny16, kStorage | kUniform, k16Bit, kSpirv13},
    {Capability::StoragePushConstant16, kAny16, kPushed, k16Bit, kSpirv13},
};

const Optional* Find(Capability capability) {
  const Optional* found = std::ranges::find(kOptional, capability, &Optional::capability);
  return found != std::end(kOptional) ? found : nullptr;
}

Sorts SortOf(const as::NumberType& type) {
  if (type.op == Op::TypeFloat)
    return type.width() == 16 ? kFloat16 : type.width() == 64 ? kFloat64 : 0;
  if (type.op != Op::TypeInt) return 0;
  return type.width() == 8 ? kInt8 : type.width() == 16 ? kInt16 : type.width() == 64 ? kInt64 : 0;
}

uint8_t WhereOf(StorageClass storage) {
  switch (storage) {
    case StorageClass::StorageBuffer:
    case StorageClass::PhysicalStorageBuffer:
      return kStorage;
    case StorageClass::Uniform:
      return kStorage | kUniform;  // It may be a BufferBlock.
    case StorageClass::PushConstant:
      return kPushed;
    default:
      return 0;
  }
}

// By sort, the places that the module's types put it in. Types come after their parts.
std::vector<uint8_t> FindPlaces(const Module& module) {
  std::vector<Sorts> held(module.bound());
  std::vector<uint8_t> places(2 * kFloat64);
  for (const Instruction& type : module.globals) {
    if (type.op == Op::TypeUntypedPointerKHR) {
      for (uint8_t& place : places) place |= WhereOf(as::TypePointer(type).storage_class());
    } else if (IsType(type.op)) {
      Sorts& sorts = held[type.result] = SortOf(as::NumberType(type));
      places[sorts] |= kAnywhere;
      ForEachId(module, type, [&](size_t, Id part) { sorts |= held[part]; });
      if (type.op == Op::TypePointer)
        places[sorts] |= WhereOf(as::TypePointer(type).storage_class());
    }
  }
  return places;
}

}  // namespace

std::optional<Capability> CapabilityNamed(std::string_view name) {
  const uint16_t enumeration = grammar::OperandPattern(Op::Capability).Next().enumeration;
  const std::optional<uint32_t> value = grammar::EnumerantNamed(enumeration, name);
  return value ? std::optional(static_cast<Capability>(*value)) : std::nullopt;
}

void Offer(Module& module, Capability capability) {
  if (module.Has(capability)) return;
  module.Require(capability);
  module.spare_capabilities.push_back(capability);
  const Optional* optional = Find(capability);
  if (optional != nullptr && module.version < optional->core_from)
    module.Require(optional->extension);
}

bool OfferAllowed(Module& module, std::span<const uint32_t> allowed) {
  const size_t before = module.capabilities.size();
  for (const uint32_t word : allowed) {
    if (const Optional* optional = Find(static_cast<Capability>(word)))
      Offer(module, optional->capability);
  }
  return module.capabilities.size() != before;
}

void DropSpareCapabilities(Module& module) {
  if (module.spare_capabilities.empty()) return;
  const std::vector<uint8_t> places = FindPlaces(module);
  for (const Capability capability : std::exchange(module.spare_capabilities, {})) {
    const Optional* optional = Find(capability);
    bool is_needed = optional == nullptr;
    for (size_t sorts = 0; sorts < places.size() && !is_needed; ++sorts)
      is_needed = (sorts & optional->sorts) != 0 && (places[sorts] & optional->where) != 0;
    if (is_needed) continue;
    std::erase(module.capabilities, capability);
    if (std::ranges::none_of(kOptional, [&](const Optional& other) {
          return other.extension == optional->extension && module.Has(other.capability);
        })) {
      std::erase(module.extensions, optional->extension);
    }
  }
}

}  // namespace qptr::ir
