// Assembles IR text into words, which the reader then takes as it takes a binary's.

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "qptr/grammar.h"
#include "qptr/keywords.h"
#include "qptr/number_text.h"
#include "qptr/reader.h"
#include "qptr/text.h"

namespace qptr::ir {
namespace {

using grammar::Encoding;
using internal::NumberFormat;

// The tokens of one line.
class Tokens {
 public:
  explicit Tokens(std::string_view line) : rest_(line) { Skip(0); }

  bool empty() const { return rest_.empty(); }

  // Empty at the end. A string keeps its quotes.
  std::string_view Next() {
    size_t size = std::max<size_t>(rest_.find_first_of(" \t\r;=\""), 1);
    if (rest_.starts_with('=')) {
      size = 1;
    } else if (rest_.starts_with('"')) {
      size = 1;
      while (size < rest_.size() && rest_[size] != '"') size += rest_[size] == '\\' ? 2 : 1;
      ++size;
    }
    const std::string_view token = rest_.substr(0, size);
    Skip(token.size());
    return token;
  }

 private:
  void Skip(size_t count) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_.substr(count));
    if (rest_.starts_with(';')) rest_ = {};
  }

  std::string_view rest_;
};

// The lines that have tokens.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(absl::StripPrefix(text, "\xEF\xBB\xBF")) {}

  std::optional<Tokens> Next() {
    while (!rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
      ++number_;
      const Tokens tokens(line);
      if (!tokens.empty()) return tokens;
    }
    return std::nullopt;
  }

  // Of the line that Next() returned.
  uint32_t number() const { return number_; }

 private:
  std::string_view rest_;
  uint32_t number_ = 0;
};

std::string Quote(std::string_view token) {
  constexpr size_t kMaxShown = 64;
  if (token.empty()) return "the end of the line";
  return absl::StrCat("'", absl::CEscape(token.substr(0, kMaxShown)), "'");
}

std::optional<uint32_t> ParseWord(std::string_view token) {
  return ParseNumber(NumberFormat{}, token);
}

// An enumerant by its name or its number.
std::optional<uint32_t> ParseEnumerant(uint16_t enumeration, std::string_view token) {
  if (const auto named = grammar::EnumerantNamed(enumeration, token)) return named;
  return ParseWord(token);
}

class Parser {
 public:
  Parser(std::string_view text, Module& module) : module_(module), lines_(text) {}

  Diagnostics Run() {
    if (!ParseHeader() || !Declare(lines_) || !Assemble(lines_)) return {*std::move(error_)};
    const std::optional<internal::Fault> fault =
        internal::ReadInput(module_, internal::Dialect::kIr);
    Diagnostics diagnostics = internal::Report(module_, fault);
    if (fault && fault->at.origin != 0) {
      line_ = std::ranges::lower_bound(origins_, std::pair(fault->at.origin, 0u))->second;
      diagnostics[0].message = WithLine(diagnostics[0].message);
    }
    return diagnostics;
  }

 private:
  std::string WithLine(std::string_view message) const {
    return absl::StrCat("line ", line_, ": ", message);
  }
  bool Fail(std::string_view message, Problem problem = Problem::kMalformed) {
    error_ = Diagnostic{.problem = problem, .message = WithLine(message)};
    return false;
  }
  bool Expected(std::string_view what, std::string_view token) {
    return Fail(absl::StrCat("expected ", what, ", but found ", Quote(token)));
  }

  bool ParseHeader() {
    Tokens tokens = lines_.Next().value_or(Tokens(""));
    line_ = std::max(lines_.number(), 1u);
    if (const auto keyword = tokens.Next(); keyword != kTextKeyword) {
      return Expected(Quote(kTextKeyword), keyword);
    }
    const std::string_view version = tokens.Next();
    if (version.empty()) return Expected("a format version", version);
    if (version != absl::StrCat(kTextVersion)) {
      return Fail(absl::StrCat("the text has format version ", Quote(version),
                               ", and this qptr reads only version ", kTextVersion));
    }
    module_.model = {};
    while (!tokens.empty()) {
      const std::string_view key = tokens.Next();
      if (const auto equals = tokens.Next(); equals != "=") return Expected("'='", equals);
      if (!ParseSetting(key, tokens.Next())) return false;
    }
    return true;
  }

  bool ParseSetting(std::string_view key, std::string_view value) {
    const auto number = ParseNumber(NumberFormat{}, value);
    if (key == "spirv") {
      for (uint32_t version = 0x10000; version <= spv::Version; version += 0x100) {
        module_.version = version;
        if (value == absl::StrCat("1.", (version >> 8) & 0xFF)) return true;
      }
      return Expected("a SPIR-V version", value);
    }
    if (key == "pointer_size") {
      if (number != 4 && number != 8) return Expected("4 or 8", value);
      module_.model.pointer_size = *number;
    } else if (key == "bool_size") {
      if (number != 1 && number != 4) return Expected("1 or 4", value);
      module_.model.bool_size = *number;
    } else if (key == "layout") {
      const auto* found = std::ranges::find(kTextLayouts, value);
      if (found == std::end(kTextLayouts)) return Expected("c, std430, std140 or opencl", value);
      module_.model.layout = static_cast<DefaultLayout>(found - std::begin(kTextLayouts));
    } else if (key == "pointers") {
      if (value != "flat") return Expected("flat", value);
      module_.pointer_semantics = PointerSemantics::kFlat;
    } else if (key == "generator") {
      if (!number) return Expected("a number", value);
      module_.generator = *number;
    } else {
      return Expected("spirv, pointer_size, bool_size, layout, pointers or generator", key);
    }
    return true;
  }

  // Reads a line as far as its operation.
  bool ParseHead(Tokens& tokens, std::string_view& result, Op& op) {
    std::string_view token = tokens.Next();
    result = {};
    if (token.starts_with('%')) {
      result = token;
      if (token.size() == 1 || !std::ranges::all_of(token.substr(1), internal::IsNameCharacter)) {
        return Expected("a name of letters, digits, '_' and '.'", token);
      }
      if (const auto equals = tokens.Next(); equals != "=") return Expected("'='", equals);
      token = tokens.Next();
    }
    const std::optional<Op> named = grammar::OpNamed(token);
    if (!named) return Expected("an operation", token);
    op = *named;
    if (grammar::InfoOf(op).has_result == !result.empty()) return true;
    return Fail(absl::StrCat(token, result.empty() ? " needs a result" : " has no result"));
  }

  // Numbers the ids in order of definition. Then defines what the text of other instructions
  // depends on, as the globals may be in any order.
  bool Declare(Lines lines) {
    module_.spellings.assign(1, "");
    std::vector<std::pair<uint32_t, Tokens>> early;
    while (std::optional<Tokens> tokens = lines.Next()) {
      line_ = lines.number();
      const Tokens whole = *tokens;
      std::string_view result;
      Op op = Op::Nop;
      if (!ParseHead(*tokens, result, op)) return false;
      if (result.empty()) continue;
      const Id id = module_.spellings.size();
      if (id >= module_.limits.ids) {
        return Fail(absl::StrCat("the text is past the limit of ", module_.limits.ids, " ids"),
                    Problem::kLimit);
      }
      if (!ids_.emplace(result, id).second) return Fail(absl::StrCat(result, " is defined twice"));
      module_.spellings.emplace_back(result.substr(1));
      if (op == Op::TypeInt || op == Op::TypeFloat || op == Op::ExtInstImport) {
        early.emplace_back(line_, whole);
      }
    }
    types_.resize(module_.spellings.size());
    declared_.GrowBound(module_.spellings.size());
    for (const auto& [line, tokens] : early) {
      line_ = line;
      if (!ParseInstruction(tokens)) return false;
      declared_.Make(current_.op, 0, current_.result, operands_);
    }
    return true;
  }

  bool Assemble(Lines lines) {
    std::vector<uint32_t>& words = module_.input;
    words = {spv::MagicNumber, module_.version, module_.generator, declared_.bound(), 0};
    while (const std::optional<Tokens> tokens = lines.Next()) {
      line_ = lines.number();
      if (!ParseInstruction(*tokens)) return false;
      const size_t origin = words.size();
      origins_.emplace_back(origin, line_);
      words.push_back(Word(current_.op));
      if (current_.type != 0) words.push_back(current_.type);
      if (current_.result != 0) words.push_back(current_.result);
      words.insert(words.end(), operands_.begin(), operands_.end());
      const size_t length = words.size() - origin;
      if (length > 0xFFFF) return Fail("the instruction is longer than 65535 words");
      words[origin] |= length << 16;
      if (words.size() > module_.limits.input_words) {
        return Fail(
            absl::StrCat("the text is past the limit of ", module_.limits.input_words, " words"),
            Problem::kLimit);
      }
    }
    return true;
  }

  // Into `current_` and `operands_`.
  bool ParseInstruction(Tokens tokens) {
    current_ = {};
    operands_.clear();
    std::string_view result;
    if (!ParseHead(tokens, result, current_.op)) return false;
    if (!result.empty()) current_.result = ids_[result];
    if (grammar::InfoOf(current_.op).has_type) {
      if (!ParseId(tokens.Next(), current_.type)) return false;
      types_[current_.result] = current_.type;
    }
    grammar::OperandPattern pattern(current_.op);
    for (;;) {
      const grammar::OperandInfo operand = pattern.Next();
      if (tokens.empty() && !operand.is_required) return true;
      if (!ParseOperand(tokens, operand, pattern)) return false;
    }
  }

  bool ParseId(std::string_view token, Id& id) {
    const auto found = ids_.find(token);
    if (found != ids_.end()) {
      id = found->second;
      return true;
    }
    if (!token.starts_with('%')) return Expected("an id", token);
    return Fail(absl::StrCat(absl::CEscape(token), " is never defined"));
  }

  bool AddNumber(NumberFormat format, std::string_view token) {
    const auto bits = ParseNumber(format, token);
    if (!bits) {
      constexpr std::string_view kStyles[] = {"unsigned integer", "signed integer", "float",
                                              "hexadecimal number"};
      return Expected(absl::StrCat("a ", format.width, "-bit ", kStyles[Word(format.style)]),
                      token);
    }
    operands_.push_back(static_cast<uint32_t>(*bits));
    if (format.words() == 2) operands_.push_back(*bits >> 32);
    return true;
  }

  bool AddTypedNumber(Tokens& tokens) {
    const Instruction type =
        declared_.Def(current_.op == Op::Switch ? types_[operands_[0]] : current_.type);
    const NumberFormat format = NumberFormat::Of(type);
    for (size_t done = 0; done < grammar::NumberWords(type); done += format.words()) {
      if (!AddNumber(format, tokens.Next())) return false;
    }
    return true;
  }

  bool AddString(std::string_view token) {
    std::string_view inside = token;
    std::string text;
    if (!absl::ConsumePrefix(&inside, "\"") || !absl::ConsumeSuffix(&inside, "\"") ||
        !absl::CUnescape(inside, &text) || text.find('\0') != std::string::npos) {
      return Expected("a string on one line, with C's escapes and no NUL", token);
    }
    std::ranges::copy(EncodeString(text), std::back_inserter(operands_));
    return true;
  }

  // An operand that is one of a list of choices, and may select those after it.
  bool AddChoice(std::string_view token, const grammar::OperandInfo& operand,
                 grammar::OperandPattern& pattern) {
    std::optional<uint64_t> value;
    if (operand.encoding == Encoding::kOpcode) {
      if (const auto named = grammar::OpNamed(absl::StrCat("Op", token))) value = Word(*named);
      if (!value || !pattern.SelectOpcode(*value)) return Expected("an operation", token);
    } else if (operand.encoding == Encoding::kExtInstruction) {
      const auto set = grammar::GrammarOfSet(declared_.Def(operands_.back()));
      value =
          set == grammar::SetGrammar::kNone ? ParseWord(token) : ParseEnumerant(Word(set), token);
      if (!value || !pattern.SelectExtInstruction(set, *value)) {
        return Expected("an instruction of the set", token);
      }
    } else {
      value = operand.encoding == Encoding::kMask
                  ? grammar::MaskNamed(operand.enumeration, token, ParseEnumerant)
                  : ParseEnumerant(operand.enumeration, token);
      if (!value || !pattern.SelectEnumerant(operand, *value)) {
        return Expected(grammar::Text(grammar::kEnumerations[operand.enumeration].name), token);
      }
    }
    operands_.push_back(*value);
    return true;
  }

  bool ParseOperand(Tokens& tokens, const grammar::OperandInfo& operand,
                    grammar::OperandPattern& pattern) {
    if (operand.encoding == Encoding::kNumber) return AddTypedNumber(tokens);
    const std::string_view token = tokens.Next();
    switch (operand.encoding) {
      case Encoding::kEnd:
        return Expected("the end of the line", token);
      case Encoding::kId:
      case Encoding::kIdOrNone:
        operands_.push_back(0);
        return (operand.encoding == Encoding::kIdOrNone && token == "none") ||
               ParseId(token, operands_.back());
      case Encoding::kInteger:
        return AddNumber({}, token);
      case Encoding::kSigned64:
        return AddNumber({NumberFormat::Style::kSigned, 64}, token);
      case Encoding::kFloat:
        return AddNumber({NumberFormat::Style::kFloat, 32}, token);
      case Encoding::kString:
        return AddString(token);
      default:
        return AddChoice(token, operand, pattern);
    }
  }

  Module& module_;
  Lines lines_;
  absl::flat_hash_map<std::string_view, Id> ids_;       // By name, with its "%".
  Module declared_;                                     // The number types and imports.
  std::vector<Id> types_;                               // Of each result so far.
  std::vector<std::pair<uint32_t, uint32_t>> origins_;  // Each instruction's word and line.
  uint32_t line_ = 0;
  Instruction current_;
  std::vector<uint32_t> operands_;
  std::optional<Diagnostic> error_;
};

}  // namespace

bool LooksLikeIr(std::string_view text) {
  std::optional<Tokens> first = Lines(text).Next();
  return first && first->Next() == kTextKeyword;
}

Diagnostics ParseModule(std::string_view text, Module& module) {
  return Parser(text, module).Run();
}

}  // namespace qptr::ir
