// 8- and 16-bit types that a module has for storage alone. Internal.
//
// A value of such a type may be loaded, stored and converted, and no more: it is not built from
// parts, taken apart, passed or merged. Those are done on the 32-bit type of its kind. That is
// exact for integers. For floats it is as good as the conversion that any use of the value makes.

#ifndef QPTR_QPTR_STORAGE_ONLY_H_
#define QPTR_QPTR_STORAGE_ONLY_H_

#include "qptr/builder.h"
#include "qptr/shape.h"

namespace qptr::ir {

// Whether `type` is such a scalar, or a vector of them.
bool IsStorageOnly(const Module& module, Id type);
// Whether `shape` is one such float, whose bits no instruction gives.
bool IsStorageOnlyHalf(const Module& module, const Shape& shape);
bool MayHaveStorageOnlyHalves(const Module& module);
// Without 64-bit integers every cast of an address is an OpBitcast. The validator takes one that
// leads to such a type only if the pointer is declared forward, which takes a struct.
bool NeedsStructToBeCast(const Module& module, const Shape& pointee);

// These three leave any other type or value as it is.
Id WideType(Builder& builder, Id type);
Id Widen(Builder& builder, Id value);
Id Narrow(Builder& builder, Id type, Id wide);

// OpCompositeConstruct, OpCompositeExtract and OpFunctionCall, for these types and all others. The
// function is one that FunctionBuilder made.
Id EmitComposite(Builder& builder, Id type, Words parts);
Id EmitPart(Builder& builder, Id type, Id composite, uint32_t number);
Id EmitGeneratedCall(Builder& builder, Id type, Operands function_and_arguments);

}  // namespace qptr::ir

#endif  // QPTR_QPTR_STORAGE_ONLY_H_
