#include "qptr/id_names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/number_text.h"

namespace qptr::ir {
namespace {

// Names are repeated at every use, so their length is bounded.
constexpr size_t kMaxHint = 128, kMaxSpelling = 256, kMaxDescription = 48;
constexpr int kMaxDescriptionDepth = 8;

bool IsNumeral(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

bool IsUsable(std::string_view spelling) {
  return !spelling.empty() && spelling.size() <= kMaxSpelling;
}

// "SampledImage" gives "sampled_image".
std::string SnakeCase(std::string_view name) {
  std::string snake;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && absl::ascii_isupper(name[i]) && absl::ascii_islower(name[i - 1])) snake += '_';
    snake += absl::ascii_tolower(name[i]);
  }
  return snake;
}

// What a type, constant or import is, in a word, or nothing. `name_of(Id)` names its parts.
template <typename NameOf>
std::string Describe(const Module& module, const Instruction& at, NameOf name_of) {
  switch (at.op) {
    case Op::ExtInstImport:
      return std::string(DecodeString(at.operands()));
    case Op::TypeInt:
      return absl::StrCat(as::TypeInt(at).signedness() != 0 ? "i" : "u", as::TypeInt(at).width());
    case Op::TypeFloat:
      return absl::StrCat("f", as::NumberType(at).width());
    case Op::TypeVector:
      return absl::StrCat("v", as::TypeVector(at).component_count(),
                          name_of(as::TypeVector(at).component_type()));
    case Op::TypeMatrix:
      return absl::StrCat("mat", as::TypeMatrix(at).column_count(),
                          name_of(as::TypeMatrix(at).column_type()));
    case Op::TypeArray: {
      const as::Scalar length(module.Def(as::TypeArray(at).length()));
      return absl::StrCat("arr", length.op == Op::Constant ? absl::StrCat(length.low_word()) : "",
                          "_", name_of(as::TypeArray(at).element_type()));
    }
    case Op::TypeRuntimeArray:
      return absl::StrCat("rarr_", name_of(as::SequenceType(at).element_type()));
    case Op::TypeFunction:
      return absl::StrCat("fn_", name_of(as::TypeFunction(at).return_type()));
    case Op::QType:
      return "qptr";
    case Op::TypePointer:
    case Op::TypeUntypedPointerKHR:
    case Op::QDeclared:
      return absl::StrCat(at.op == Op::QDeclared ? "decl_" : "ptr_",
                          StorageClassName(as::QDeclared(at).storage_class()),
                          as::QDeclared(at).pointee() != 0 ? "_" : "",
                          name_of(as::QDeclared(at).pointee()));
    case Op::ConstantTrue:
      return "true";
    case Op::ConstantFalse:
      return "false";
    case Op::ConstantNull:
      return absl::StrCat(name_of(at.type), "_null");
    case Op::Constant: {
      const auto format = internal::NumberFormat::Of(module.Def(at.type));
      if (at.count != format.words()) return "";
      return absl::StrCat(name_of(at.type), "_",
                          absl::StrReplaceAll(PrintNumber(format, at.operands()),
                                              {{"-", "n"}, {"+", ""}, {".", "_"}}));
    }
    default:
      return IsType(at.op) ? SnakeCase(OpName(at.op).substr(std::string_view("OpType").size()))
                           : "";
  }
}

}  // namespace

bool internal::IsNameCharacter(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; }

std::string_view IdNames::SpellingOf(Id id) const {
  return id < spellings_.size() && IsUsable(spellings_[id]) ? spellings_[id] : std::string_view();
}

std::string IdNames::Of(Id id) const {
  if (!SpellingOf(id).empty()) return absl::StrCat("%", SpellingOf(id));
  const auto found = names_.find(id);
  return found != names_.end() ? absl::StrCat("%", found->second)
                               : absl::StrCat(unnamed_prefix_, id);
}

void IdNames::AddSpelling(Id id, std::string_view spelling) {
  if (!IsUsable(spelling)) return;
  taken_[spelling] = 1;
  names_[id] = spelling;
}

void IdNames::AddHint(Id id, std::string_view hint) {
  if (hint.empty() || !SpellingOf(id).empty() || names_.contains(id)) return;
  // glslang adds the parameter types to the name of a function.
  std::string stem(hint.substr(0, std::min(hint.find('(', 1), kMaxHint)));
  if (taken_.empty()) {
    for (const std::string& spelling : spellings_) taken_.try_emplace(spelling, 1);
  }
  std::ranges::replace_if(stem, [](char c) { return !internal::IsNameCharacter(c); }, '_');
  if (IsNumeral(stem)) stem.insert(0, "_");
  std::string name = stem;
  while (!taken_.try_emplace(name, 1).second) name = absl::StrCat(stem, ".", ++taken_[stem]);
  names_[id] = std::move(name);
}

void IdNames::AddDescription(const Module& module, Id id, int depth) {
  if (names_.contains(id) || depth > kMaxDescriptionDepth) return;
  const std::string description = Describe(module, module.Def(id), [&](Id part) {
    if (IsType(module.Def(part).op)) AddDescription(module, part, depth + 1);
    const auto found = names_.find(part);
    return found != names_.end() ? found->second : "";
  });
  AddHint(id, std::string_view(description).substr(0, kMaxDescription));
}

IdNames IdNames::OfInput(const Module& module) {
  IdNames names;
  names.spellings_ = module.spellings;
  // This shortens those that are too long.
  for (Id id = 1; id < module.spellings.size(); ++id) names.AddHint(id, module.spellings[id]);
  const auto add = [&](const Instruction& at) {
    if (at.op == Op::Name) names.AddHint(as::Annotation(at).target(), as::Name(at).name());
  };
  grammar::ForEachInputInstruction(module.input, add);
  std::ranges::for_each(module.names, add);
  return names;
}

IdNames IdNames::Readable(const Module& module) {
  const auto for_each_result = [&](auto visit) {
    for (const auto* section : {&module.imports, &module.strings, &module.globals, &module.code}) {
      for (const Instruction& at : *section) {
        if (at.result != 0) visit(at.result);
      }
    }
  };
  IdNames names;
  names.unnamed_prefix_ = "%undefined.";
  for_each_result([&](Id id) {
    if (id >= module.spellings.size()) return;
    const std::string_view spelling = module.spellings[id];
    if (!IsNumeral(spelling)) names.AddSpelling(id, spelling);
  });
  for (const Instruction& at : module.names) {
    if (at.op == Op::Name) names.AddHint(as::Annotation(at).target(), as::Name(at).name());
  }
  uint32_t count = 0;
  for_each_result([&](Id id) {
    names.AddDescription(module, id, 0);
    if (!names.names_.contains(id)) names.names_[id] = absl::StrCat(++count);
  });
  return names;
}

}  // namespace qptr::ir
