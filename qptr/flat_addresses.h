// What a module with flat pointers may count on in the addresses of its variables. Internal.
//
// An address of eight bytes has its variable's tag as the high word. One of four has a short tag in
// its upper bits. Either tag starts with two bits for the kind of memory, so that code can ask for
// that. A buffer's tag follows from its binding, so a pointer that is kept in one outlasts the
// dispatch.

#ifndef QPTR_QPTR_FLAT_ADDRESSES_H_
#define QPTR_QPTR_FLAT_ADDRESSES_H_

#include <cstdint>

namespace qptr::ir {

inline constexpr uint32_t kFirstTag = 0x4000'0000;

enum class MemoryKind : uint8_t { kNone, kPrivate, kBuffer, kWorkgroup };

// Where those two bits lie, in a tag less `kFirstTag` and in an address of four bytes.
inline constexpr uint32_t kKindShiftInTag = 27, kKindShiftInWord = 29;

// The buffer of the program-scope variables is the first of its kind.
constexpr uint64_t ProgramScopeAddress(uint32_t pointer_size) {
  constexpr auto kBuffer = static_cast<uint64_t>(MemoryKind::kBuffer);
  return pointer_size == 4 ? kBuffer << kKindShiftInWord
                           : (kFirstTag + (kBuffer << kKindShiftInTag)) << 32;
}

}  // namespace qptr::ir

#endif  // QPTR_QPTR_FLAT_ADDRESSES_H_
