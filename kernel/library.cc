#include "kernel/library.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "kernel/library_conversions.h"
#include "kernel/library_emitter.h"
#include "kernel/library_floats.h"
#include "kernel/library_imports.h"
#include "kernel/library_integers.h"
#include "kernel/library_signatures.h"
#include "kernel/library_vectors.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"

namespace qptr::ir {
namespace library {
namespace {

bool IsOpenCl(const Module& module, const Instruction& instruction) {
  return (instruction.op == Op::ExtInst || instruction.op == Op::ExtInstWithForwardRefsKHR) &&
         SetOf(module, as::ExtInst(instruction).set()) == ExtSet::kOpenCl;
}

Builtin BuiltinOf(const Instruction& call) {
  return static_cast<Builtin>(as::ExtInst(call).number());
}

bool IsReplaced(const Module& module, const Instruction& instruction) {
  if (IsOpenCl(module, instruction)) return BuiltinOf(instruction) != OpenCLLIB::Printf;
  return instruction.op == Op::FRem || instruction.op == Op::FMod ||
         IsSpecialConversion(module, instruction);
}

// The instructions that may be replaced. Conversions are, if they have a decoration.
Positions FindSuspects(const Module& module, const std::vector<Instruction>& code) {
  if (module.MayHave(Decoration::FPRoundingMode) || module.MayHave(Decoration::SaturatedConversion))
    return {code, [&](const Instruction& at) { return IsReplaced(module, at); }};
  return PositionsOf<Op::ExtInst, Op::ExtInstWithForwardRefsKHR, Op::FRem, Op::FMod,
                     Op::SatConvertSToU, Op::SatConvertUToS>(code);
}

bool ImportsOpenCl(const Module& module) {
  return std::ranges::any_of(module.imports, [&](const Instruction& import) {
    return SetOf(module, import.result) == ExtSet::kOpenCl;
  });
}

void ForEachUse(const Module& module, absl::FunctionRef<void(const Instruction&)> visit) {
  for (const std::vector<Instruction>* section : {&module.globals, &module.code}) {
    for (const Instruction& instruction : *section) {
      if (IsOpenCl(module, instruction)) visit(instruction);
    }
  }
}

void DropUnusedImports(Module& module) {
  if (!ImportsOpenCl(module)) return;
  absl::flat_hash_set<Id> used;
  ForEachUse(module, [&](const Instruction& use) { used.insert(as::ExtInst(use).set()); });
  std::erase_if(module.imports, [&](const Instruction& import) {
    if (SetOf(module, import.result) != ExtSet::kOpenCl || used.contains(import.result))
      return false;
    module.Define({.result = import.result});
    return true;
  });
}

class Replacer {
 public:
  explicit Replacer(Module& module) : module_(module), e_(module), reporter_(module) {}

  Diagnostics Run(const Positions& suspects) {
    e_.Reserve();
    Rewrite(module_.code, suspects);
    // This ends because each function of the library is taken once.
    for (std::vector<Instruction> code; !(code = e_.linker().TakeCode()).empty();)
      Rewrite(code, FindSuspects(module_, code));
    e_.Commit();
    return reporter_.Finish();
  }

 private:
  void Rewrite(const std::vector<Instruction>& code, const Positions& suspects) {
    auto uncopied = code.begin();
    for (const uint32_t at : suspects) {
      if (!IsReplaced(module_, code[at]) || module_.Exhausted()) continue;
      e_.code.insert(e_.code.end(), uncopied, code.begin() + at);
      e_.origin = code[at].origin;
      uncopied = code.begin() + at + (Replace(code[at]) ? 1 : 0);
    }
    e_.code.insert(e_.code.end(), uncopied, code.end());
  }

  bool Replace(const Instruction& instruction) {
    const bool is_call = IsOpenCl(module_, instruction);
    Id value = 0;
    if (is_call) {
      const Words arguments = as::ExtInst(instruction).arguments();
      if (Fits(module_, BuiltinOf(instruction), instruction.type, arguments))
        value = Call(instruction, arguments);
    } else if (instruction.op != Op::FRem && instruction.op != Op::FMod) {
      value = Convert(e_, instruction);
    } else if (Fits(module_, OpenCLLIB::Fmod, instruction.type, instruction.operands())) {
      value = ExactRemainder(e_, instruction);
    }
    if (value == 0) {
      const std::string_view name =
          is_call ? NameOf(BuiltinOf(instruction)) : OpName(instruction.op);
      reporter_.Error(Problem::kMalformed, instruction,
                      absl::StrCat(name, " does not take operands and a result of these types"));
      return false;
    }
    module_.RemoveAnnotations(instruction.result, DescribesOperation);
    e_.DefineAs(instruction.result, value);
    return true;
  }

  // These say nothing true of the instruction that now gives the result.
  static bool DescribesOperation(const Instruction& annotation) {
    const Decoration decoration = as::Decorate(annotation).decoration();
    return annotation.op == Op::Decorate &&
           (decoration == Decoration::FPRoundingMode || decoration == Decoration::FPFastMathMode ||
            decoration == Decoration::SaturatedConversion ||
            decoration == Decoration::NoSignedWrap || decoration == Decoration::NoUnsignedWrap);
  }

  bool IsFast(const Instruction& call) const {
    constexpr uint32_t kFast =
        Word(spv::FPFastMathModeMask::Fast) | Word(spv::FPFastMathModeMask::AllowTransform);
    return (module_.Find(call.result, Decoration::FPFastMathMode).value_or(0) & kFast) != 0;
  }

  Id Call(const Instruction& call, Words arguments) {
    const Builtin builtin = BuiltinOf(call);
    switch (FamilyOf(builtin)) {
      case Family::kMath:
        return MathFunction(e_, builtin, call.type, arguments, IsFast(call));
      case Family::kTwoResults:
        return TwoResultFunction(e_, builtin, call.type, arguments);
      case Family::kGeometric:
        return GeometricFunction(e_, builtin, call.type, arguments);
      case Family::kInteger:
        return e_.Map(call.type, arguments,
                      [&](const Operands& lanes) { return IntegerFunction(e_, builtin, lanes); });
      case Family::kLoad:
        return LoadLanes(e_, builtin, call.type, arguments);
      case Family::kShuffle:
        return ShuffleLanes(e_, call.type, arguments);
      case Family::kSelect:
        return SelectLanes(e_, builtin, call.type, arguments);
      case Family::kStore:
        StoreLanes(e_, builtin, arguments);
        break;
      case Family::kPrefetch:
        break;
    }
    return NoValue(call);
  }

  // A store has no result to speak of, unless the module gives it a type all the same.
  Id NoValue(const Instruction& call) {
    const bool is_void = module_.Def(call.type).op == Op::TypeVoid;
    return is_void ? e_.Constant(0) : e_.Global(Op::Undef, call.type, {});
  }

  Module& module_;
  Emitter e_;
  Reporter reporter_;
};

Diagnostics RefuseInShader(Module& module) {
  DropUnusedImports(module);
  if (!ImportsOpenCl(module)) return {};
  Reporter reporter(module);
  ForEachUse(module, [&](const Instruction& use) {
    reporter.Error(
        Problem::kInexpressible, use,
        absl::StrCat("a shader for Vulkan cannot use OpenCL.std's ", NameOf(BuiltinOf(use))),
        "use GLSL.std.450, or compile the code as a Kernel, whose OpenCL.std is converted");
  });
  return reporter.Finish();
}

Diagnostics ReplaceInKernel(Module& module) {
  MendUntranslatedCalls(module);
  Diagnostics errors;
  const Positions suspects = FindSuspects(module, module.code);
  if (std::ranges::any_of(suspects,
                          [&](uint32_t at) { return IsReplaced(module, module.code[at]); }))
    errors = Replacer(module).Run(suspects);
  DropUnusedImports(module);
  return errors;
}

}  // namespace
}  // namespace library

Diagnostics LinkLibrary(Module& module, const Target& target) {
  if (module.TargetsKernel())
    return target.converts_kernels ? library::ReplaceInKernel(module) : Diagnostics();
  return target.vulkan ? library::RefuseInShader(module) : Diagnostics();
}

}  // namespace qptr::ir
