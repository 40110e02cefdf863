// Writes the views that named_operands.h describes.
//
//   generate_named_operands HEADER CORE_GRAMMAR QPTR_GRAMMAR

#include <cctype>
#include <cstddef>
#include <fstream>
#include <iostream>
#include <map>
#include <regex>
#include <set>
#include <string>

#include "nlohmann/json.hpp"

namespace {

using Json = nlohmann::json;

// Every source parses these views, so there are none of instructions that only pass through.
bool IsWanted(const Json& instruction) {
  static const std::regex classes("@exclude|Reserved|Pipe|Device.*|Graph|Tensor|Group|Non-Uniform");
  static const std::regex names(".*(INTEL|QCOM|ARM|AMDX?)|OpImageSparse.*|OpCapability");
  return !std::regex_match(instruction["class"].get<std::string>(), classes) &&
         !std::regex_match(instruction["opname"].get<std::string>(), names);
}

// The grammar's name for an operand, unless that is prose, a keyword or a member of Instruction.
std::string NameOf(const std::string& op, const Json& operand) {
  static const std::map<std::string, std::string> better = {
      {"ExtInst Instruction", "Number"},
      {"ExtInst Operand 1", "Arguments"},
      {"ExtInstWithForwardRefsKHR Instruction", "Number"},
      {"ExtInstWithForwardRefsKHR Operand 1", "Arguments"},
      {"FunctionCall Argument 0", "Arguments"},
      {"MemberName Type", "Structure Type"},
      {"Phi Variable", "Values And Parents"},
      {"Switch Default", "Default Label"},
      {"Switch Target", "Cases"},
      {"TypeFunction Parameter 0 Type", "Parameter Types"},
      {"TypeOpaque The name of the opaque type.", "Name"},
      {"TypePointer Type", "Pointee"},
      {"TypeStruct Member 0 type", "Member Types"},
  };
  std::string name = operand.value("name", operand["kind"].get<std::string>());
  name = name.substr(0, name.find(','));
  if (const auto found = better.find(op + " " + name); found != better.end()) return found->second;
  if (name == "Type" || name == "Count" || name == "Operands") return "Given " + name;
  return std::regex_replace(name, std::regex("([a-z])([A-Z])"), "$1 $2");
}

struct Spellings {
  std::string accessor;  // Such as component_type.
  std::string position;  // Such as kComponentType.
};

Spellings Spell(const std::string& name) {
  Spellings spellings{.position = "k"};
  bool starts_word = true;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) {
      if (starts_word && !spellings.accessor.empty()) spellings.accessor += '_';
      spellings.accessor += static_cast<char>(std::tolower(letter));
      spellings.position +=
          static_cast<char>(starts_word ? std::toupper(letter) : std::tolower(letter));
    }
    starts_word = std::isalnum(letter) == 0;
  }
  return spellings;
}

class Generator {
 public:
  explicit Generator(std::ostream& out) : out_(out) {}

  void Add(const Json& grammar) {
    for (const Json& kind : grammar["operand_kinds"]) {
      if (kind["category"] == "ValueEnum") enums_.insert(kind["kind"]);
      for (const Json& enumerant : kind.value("enumerants", Json::array())) {
        if (enumerant.contains("parameters")) with_parameters_.insert(kind["kind"]);
      }
    }
    for (const Json& instruction : grammar["instructions"]) {
      if (IsWanted(instruction) && instruction.contains("operands")) AddView(instruction);
    }
  }

 private:
  void AddView(const Json& instruction) {
    const std::string op = instruction["opname"].get<std::string>().substr(2);
    size_t index = 0;
    for (const Json& operand : instruction["operands"]) {
      if (operand["kind"].get<std::string>().starts_with("IdResult")) continue;
      if (index == 0) {
        out_ << "struct " << op << " : View {\n  explicit " << op
             << "(const Instruction& instruction) : View(instruction) {}\n";
      }
      if (!AddOperand(op, operand, index++)) break;
    }
    if (index != 0) out_ << "};\n";
  }

  // Says whether the operand is one word, so that the next has a fixed position too.
  bool AddOperand(const std::string& op, const Json& operand, size_t index) {
    const std::string kind = operand["kind"];
    const std::string quantifier = operand.value("quantifier", "");
    const Spellings name = Spell(NameOf(op, operand));
    const std::string& at = name.position;
    const auto accessor = [&](const std::string& type, const std::string& value) {
      out_ << "  " << type << " " << name.accessor << "() const { return " << value << "; }\n";
    };
    out_ << "  static constexpr size_t " << at << " = " << index << ";\n";

    const bool is_enum = enums_.contains(kind);
    const bool has_parameters = with_parameters_.contains(kind);
    const std::string word =
        quantifier.empty() ? "Required(Op::" + op + ", " + at + ")" : "Optional(" + at + ")";
    if (quantifier == "*" || kind == "LiteralContextDependentNumber" ||
        (has_parameters && !is_enum)) {
      accessor("Words", "operands(" + at + ")");
    } else if (kind == "LiteralString") {
      accessor("std::string_view", "DecodeString(operands(" + at + "))");
    } else if (kind == "LiteralSigned64") {
      accessor("int64_t",
               "static_cast<int64_t>(uint64_t{Optional(" + at + " + 1)} << 32 | " + word + ")");
    } else if (kind == "LiteralSpecConstantOpInteger") {
      accessor("Op", "static_cast<Op>(" + word + ")");
      out_ << "  Words arguments() const { return operands(" << at << " + 1); }\n";
    } else if (is_enum) {
      accessor("spv::" + kind, "static_cast<spv::" + kind + ">(" + word + ")");
      if (!has_parameters) return true;
      out_ << "  static constexpr size_t kParameter = " << index + 1 << ";\n"
           << "  Words parameters() const { return operands(kParameter); }\n"
           << "  uint32_t parameter() const { return Optional(kParameter); }\n";
    } else {
      accessor(kind.starts_with("Id") ? "Id" : "uint32_t", word);
      return true;
    }
    return false;
  }

  std::ostream& out_;
  std::set<std::string> enums_, with_parameters_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: generate_named_operands HEADER CORE QPTR\n";
    return 2;
  }
  std::ofstream out(argv[1]);
  out << "// Generated by generate_named_operands.cc, for named_operands.h to include.\n\n";
  Generator generator(out);
  for (const char* path : {argv[2], argv[3]}) generator.Add(Json::parse(std::ifstream(path)));
  return out.flush() ? 0 : 1;
}
