#include "io/assembler.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/assembly_text.h"
#include "io/spirv_tools.h"
#include "qptr/grammar.h"
#include "qptr/keywords.h"
#include "qptr/number_text.h"

namespace qptr {
namespace {

namespace grammar = ir::grammar;
using grammar::Encoding;
using ir::Id;
using ir::Instruction;
using ir::Op;
using ir::internal::NumberFormat;
using Tokens = std::span<const std::string_view>;

constexpr uint32_t kSpirvAsGenerator = 7 << 16;

bool IsId(std::string_view token) {
  return absl::ConsumePrefix(&token, "%") && !token.empty() &&
         std::ranges::all_of(token, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

// The number of an id such as %12, or 0 for any other token.
Id OwnNumber(std::string_view token) {
  if (token.size() < 2 || token[0] != '%' || token[1] < '1' || token[1] > '9') return 0;
  return ParseNumber(NumberFormat{}, token.substr(1)).value_or(0);
}

// Whether a literal means the same in assembly as in IR text. Assembly has octal numbers and
// hexadecimal floats, extends the sign of narrow hexadecimal numbers, and rounds halves toward
// zero.
bool IsPlainNumber(NumberFormat format, std::string_view token) {
  const bool is_float = format.style == NumberFormat::Style::kFloat;
  const bool fills_words = format.width % 32 == 0;
  if (format.style == NumberFormat::Style::kBits) return false;
  if (token.starts_with("0x")) return !is_float && fills_words;
  absl::ConsumePrefix(&token, "-");
  return is_float ? fills_words : token == "0" || !token.starts_with('0');
}

// A line that declares a number type or an import, as far as other instructions depend on it.
std::string TextOf(const Instruction& declaration) {
  if (declaration.op == Op::Nop) return "";
  std::string text = absl::StrCat("%", declaration.result, " = ", OpName(declaration.op));
  const ir::Words start = declaration.operands().first(std::min<size_t>(declaration.count, 16));
  if (declaration.op == Op::ExtInstImport) {
    const std::string_view name = ir::DecodeString(start);
    absl::StrAppend(&text, " \"", name.substr(0, name.find_first_of("\"\\\n")), "\"");
  } else {
    for (const uint32_t word : start) absl::StrAppend(&text, " !", word);
  }
  return text + "\n";
}

class Assembler {
 public:
  Assembler(std::string_view text, ir::Module& module)
      : text_(text), module_(module), words_(module.input) {}

  ir::Diagnostics Run() {
    if (ir::Diagnostics faults = Survey(); !faults.empty()) return faults;
    words_ = {spv::MagicNumber, spv::Version, kSpirvAsGenerator, 0, 0};
    std::vector<std::string_view> tokens;
    for (AssemblyText text(text_); text.Next(tokens);) {
      const size_t origin = words_.size();
      if (!EncodePlain(tokens)) {
        words_.resize(origin);
        if (!EncodeWithTools(tokens)) return Explain(tokens.back());
      }
      if (next_name_ > module_.limits.ids) return TooManyIds(tokens.front());
      Remember(grammar::Decode(words_, origin));
    }
    words_[grammar::kBoundWord] = std::max<size_t>(numbered_.size(), next_name_);
    return {};
  }

 private:
  static bool HasResult(Tokens tokens) { return tokens.size() > 2 && tokens[1] == "="; }

  // Finds the numbers that names must leave free, and refuses what is past a limit.
  ir::Diagnostics Survey() {
    std::vector<std::string_view> tokens;
    size_t results = 0;
    for (AssemblyText text(text_); text.Next(tokens);) {
      if (tokens.size() > AssemblyText::kMostTokens) {
        return {{.message = "the instruction is longer than 65535 words",
                 .line = LineOf(tokens.front())}};
      }
      results += HasResult(tokens) ? 1 : 0;
      for (const std::string_view token : tokens) {
        const Id number = OwnNumber(token);
        if (number >= module_.limits.ids || results >= module_.limits.ids) return TooManyIds(token);
        if (number >= numbered_.size()) numbered_.resize(number + 1);
        numbered_[number] = true;
      }
    }
    names_.reserve(results);
    module_.spellings.reserve(results + 1);
    return {};
  }

  Id Number(std::string_view id) {
    if (const Id own = OwnNumber(id); own != 0) return own;
    Id& number = names_[id];
    if (number != 0) return number;
    while (next_name_ < numbered_.size() && numbered_[next_name_]) ++next_name_;
    module_.spellings.resize(next_name_);
    module_.spellings.emplace_back(id.substr(1));
    return number = next_name_++;
  }

  void Remember(const Instruction& instruction) {
    if (instruction.result == 0 || instruction.result >= module_.limits.ids) return;
    const Op op = instruction.op;
    if (op == Op::TypeInt || op == Op::TypeFloat || op == Op::ExtInstImport) {
      declarations_[instruction.result] = instruction.origin;
    } else if (declarations_.contains(instruction.type)) {
      number_types_[instruction.result] = instruction.type;
    }
  }

  Instruction Declared(Id id) const {
    return grammar::Decode(words_, declarations_.ValueOr(id, UINT32_MAX));
  }

  // These return false for what is rare or wrong.

  bool EncodePlain(Tokens tokens) {
    const std::string_view result = HasResult(tokens) ? tokens[0] : "";
    tokens = tokens.subspan(result.empty() ? 0 : 2);
    const std::optional<Op> named = grammar::OpNamed(tokens[0]);
    if (!named || ir::Word(*named) >= grammar::kSpirvOpcodeEnd) return false;
    const Op op = *named;
    const grammar::OpInfo& info = grammar::InfoOf(op);
    if (info.has_result == result.empty() || op == Op::ExtInstImport) return false;

    origin_ = words_.size();
    words_.push_back(ir::Word(op));
    if (info.has_type && (tokens.size() < 2 || !AddId(tokens[1]))) return false;
    if (info.has_result && !AddId(result)) return false;
    grammar::OperandPattern pattern(op);
    for (const std::string_view token : tokens.subspan(info.has_type ? 2 : 1)) {
      if (!AddOperand(token, op, pattern)) return false;
    }
    const size_t length = words_.size() - origin_;
    words_[origin_] |= length << 16;
    return length <= 0xFFFF && !pattern.Next().is_required;
  }

  bool AddOperand(std::string_view token, Op op, grammar::OperandPattern& pattern) {
    const grammar::OperandInfo operand = pattern.Next();
    switch (operand.encoding) {
      case Encoding::kId:
        return AddId(token);
      case Encoding::kInteger:
        return AddNumber({}, token);
      case Encoding::kNumber: {
        const Id first = words_[origin_ + 1];
        const Instruction type = Declared(op == Op::Switch ? number_types_.ValueOr(first) : first);
        return (type.op == Op::TypeInt || (type.op == Op::TypeFloat && op != Op::Switch)) &&
               AddNumber(NumberFormat::Of(type), token);
      }
      case Encoding::kString:
        return AddString(token);
      case Encoding::kEnum:
        return Add(grammar::EnumerantNamed(operand.enumeration, token)) &&
               pattern.SelectEnumerant(operand, words_.back());
      case Encoding::kMask:
        return Add(grammar::MaskNamed(operand.enumeration, token)) &&
               pattern.SelectEnumerant(operand, words_.back());
      case Encoding::kExtInstruction: {
        const grammar::SetGrammar set = grammar::GrammarOfSet(Declared(words_.back()));
        return set != grammar::SetGrammar::kNone &&
               Add(grammar::EnumerantNamed(ir::Word(set), token)) &&
               pattern.SelectExtInstruction(set, words_.back());
      }
      case Encoding::kOpcode: {
        const std::optional<Op> named = grammar::OpNamed(absl::StrCat("Op", token));
        return named && Add(ir::Word(*named)) && pattern.SelectOpcode(words_.back());
      }
      default:
        return false;
    }
  }

  bool Add(std::optional<uint32_t> word) {
    if (word) words_.push_back(*word);
    return word.has_value();
  }

  bool AddId(std::string_view token) { return IsId(token) && Add(Number(token)); }

  bool AddNumber(NumberFormat format, std::string_view token) {
    const auto bits = IsPlainNumber(format, token) ? ParseNumber(format, token) : std::nullopt;
    return bits && Add(*bits) && (format.words() == 1 || Add(*bits >> 32));
  }

  bool AddString(std::string_view token) {
    if (!absl::ConsumePrefix(&token, "\"") || !absl::ConsumeSuffix(&token, "\"")) return false;
    const std::vector<uint32_t> encoded = ir::EncodeString(token);
    words_.insert(words_.end(), encoded.begin(), encoded.end());
    return token.find_first_of("\"\\") == token.npos;
  }

  // One line for each definition that the text of an instruction depends on.
  std::string Preamble(Tokens tokens) {
    const auto id_at = [&](size_t at) {
      return at < tokens.size() && IsId(tokens[at]) ? Number(tokens[at]) : 0;
    };
    if (tokens[0] == "OpSwitch") {
      const Id type = number_types_.ValueOr(id_at(1));
      if (type == 0) return "";
      return absl::StrCat(TextOf(Declared(type)), "%", id_at(1), " = OpUndef %", type, "\n");
    }
    if (!HasResult(tokens)) return "";
    if (tokens[2].ends_with("Constant")) return TextOf(Declared(id_at(3)));
    return tokens[2].starts_with("OpExtInst") ? TextOf(Declared(id_at(4))) : "";
  }

  // The instruction goes with its ids as numbers.
  bool EncodeWithTools(Tokens tokens) {
    std::string text = Preamble(tokens);
    auto preamble_left = std::ranges::count(text, '\n');
    size_t copied = OffsetOf(tokens.front());
    for (const std::string_view token : tokens) {
      const size_t start = OffsetOf(token);
      text += text_.substr(copied, start - copied);
      text += IsId(token) ? absl::StrCat("%", Number(token)) : std::string(token);
      copied = start + token.size();
    }
    text += '\n';

    ToolsBinary binary;
    ToolsDiagnostic error;
    if (spvTextToBinaryWithOptions(context_.get(), text.data(), text.size(),
                                   SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS, binary.out(),
                                   error.out()) != SPV_SUCCESS) {
      return false;
    }
    ir::Words encoded = ir::Words(binary->code, binary->wordCount).subspan(grammar::kHeaderWords);
    for (; preamble_left > 0; --preamble_left) encoded = encoded.subspan(encoded.front() >> 16);
    words_.insert(words_.end(), encoded.begin(), encoded.end());
    return true;
  }

  size_t OffsetOf(std::string_view token) const { return token.data() - text_.data(); }
  uint32_t LineOf(std::string_view token) const {
    return std::ranges::count(text_.substr(0, OffsetOf(token)), '\n') + 1;
  }

  // Given the whole text, SPIRV-Tools tells the fault in the input's names.
  ir::Diagnostics Explain(std::string_view near) const {
    const std::string text(text_);
    ToolsBinary binary;
    ToolsDiagnostic error;
    spvTextToBinary(context_.get(), text.data(), text.size(), binary.out(), error.out());
    if (error.get() == nullptr) {
      return {{.message = "the assembly is cut off or malformed", .line = LineOf(near)}};
    }
    return {{.message = error->error, .line = static_cast<uint32_t>(error->position.line + 1)}};
  }

  ir::Diagnostics TooManyIds(std::string_view at) const {
    return {{.problem = ir::Problem::kLimit,
             .message = absl::StrCat("the text is past the limit of ", module_.limits.ids, " ids"),
             .hint = "number the ids compactly, or raise the limit with --max-ids",
             .line = LineOf(at)}};
  }

  const std::string_view text_;
  ir::Module& module_;
  std::vector<uint32_t>& words_;
  const ToolsContext context_{spvContextCreate(SPV_ENV_UNIVERSAL_1_6)};
  size_t origin_ = 0;           // Of the plain instruction that is being encoded.
  std::vector<bool> numbered_;  // By id: whether the text has it as a number.
  absl::flat_hash_map<std::string_view, Id> names_;
  Id next_name_ = 1;
  ir::IdMap<uint32_t> declarations_;  // Where each number type and import is in `words_`.
  ir::IdMap<Id> number_types_;        // Of the values that have one.
};

}  // namespace

ir::Diagnostics Assemble(std::string_view text, ir::Module& module) {
  return Assembler(text, module).Run();
}

}  // namespace qptr
