#include "kernel/reflector.h"

namespace qptr::ir {

Id Reflector::Import() {
  constexpr std::string_view kSet = "NonSemantic.ClspvReflection.5";
  for (const Instruction& import : module_.imports) {
    if (DecodeString(import.operands()) == kSet) return import.result;
  }
  module_.Require("SPV_KHR_non_semantic_info");
  return module_.imports
      .emplace_back(module_.Make(Op::ExtInstImport, 0, module_.NewId(), EncodeString(kSet)))
      .result;
}

Id Reflector::Add(NonSemanticClspvReflectionInstructions what, Words operands) {
  if (import_ == 0) {
    import_ = Import();
    void_ = builder_.Void();
  }
  Operands all = {import_, Word(what)};
  all.insert(all.end(), operands.begin(), operands.end());
  return builder_.generated.emplace_back(module_.Make(Op::ExtInst, void_, module_.NewId(), all))
      .result;
}

Id Reflector::String(std::string_view text) {
  return module_.strings
      .emplace_back(module_.Make(Op::String, 0, module_.NewId(), EncodeString(text)))
      .result;
}

Id DeclareResource(Builder& builder, StorageClass storage, Descriptor descriptor, uint32_t size,
                   Id type, Id result) {
  Module& module = builder.module();
  if (result == 0) result = module.NewId();
  const uint32_t flags = storage == StorageClass::StorageBuffer ? kUnsizedVariable : 0;
  const Id pointer = builder.Pointer();
  module.globals.push_back(module.Make(Op::QVariable, pointer, result,
                                       {Word(storage), flags, size, type, 0}, builder.origin));
  module.Decorate(result, Decoration::DescriptorSet, descriptor.set);
  module.Decorate(result, Decoration::Binding, descriptor.binding);
  return result;
}

}  // namespace qptr::ir
