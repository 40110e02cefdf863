// Owning handles for the objects of SPIRV-Tools' C API. Internal.
//
// The C API is used because no C++ type then crosses into a library that may have been built with
// another standard library.

#ifndef QPTR_IO_SPIRV_TOOLS_H_
#define QPTR_IO_SPIRV_TOOLS_H_

#include "spirv-tools/libspirv.h"

namespace qptr {

template <typename Pointer, void (*Destroy)(Pointer)>
class ToolsHandle {
 public:
  explicit ToolsHandle(Pointer pointer = nullptr) : pointer_(pointer) {}
  ToolsHandle(const ToolsHandle&) = delete;
  ToolsHandle& operator=(const ToolsHandle&) = delete;
  ~ToolsHandle() { Destroy(pointer_); }

  Pointer get() const { return pointer_; }
  Pointer operator->() const { return pointer_; }
  Pointer* out() { return &pointer_; }  // For a function that makes the object.

 private:
  Pointer pointer_;
};

using ToolsBinary = ToolsHandle<spv_binary, spvBinaryDestroy>;
using ToolsContext = ToolsHandle<spv_context, spvContextDestroy>;
using ToolsDiagnostic = ToolsHandle<spv_diagnostic, spvDiagnosticDestroy>;
using ToolsText = ToolsHandle<spv_text, spvTextDestroy>;
using ToolsValidatorOptions = ToolsHandle<spv_validator_options, spvValidatorOptionsDestroy>;

}  // namespace qptr

#endif  // QPTR_IO_SPIRV_TOOLS_H_
