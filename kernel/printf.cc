#include "kernel/printf.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "kernel/bit_packing.h"
#include "kernel/group_builder.h"
#include "kernel/literals.h"
#include "kernel/reflector.h"
#include "qptr/dead_code.h"
#include "qptr/grammar.h"
#include "spirv/unified1/OpenCL.std.h"

namespace qptr::ir {
namespace {

constexpr uint32_t kBufferBytes = 1 << 20, kWordBytes = 4;
constexpr std::string_view kUnknownString = "(not a literal)";

bool IsPrintf(const Module& module, const Instruction& instruction) {
  return instruction.op == Op::ExtInst && as::ExtInst(instruction).number() == OpenCLLIB::Printf &&
         SetOf(module, as::ExtInst(instruction).set()) == ExtSet::kOpenCl;
}

// The conversion that takes each argument, such as 's'.
std::string Conversions(std::string_view format) {
  std::string conversions;
  bool is_open = false;
  for (const char letter : format) {
    if (letter == '%') {
      is_open = !is_open;
    } else if (is_open &&
               std::string_view("*aAcdeEfFgGinopsuxX").find(letter) != std::string::npos) {
      conversions += letter;
      is_open = letter == '*';
    }
  }
  return conversions;
}

class Converter {
 public:
  explicit Converter(Module& module)
      : module_(module),
        builder_(module),
        reflector_(builder_),
        reporter_(module),
        shapes_(module) {}

  Diagnostics Run() {
    buffer_ = DeclareResource(builder_, StorageClass::StorageBuffer, {kSharedSet, kPrintfBinding});
    reflector_.Add(NonSemanticClspvReflectionPrintfBufferStorageBuffer,
                   {reflector_.Number(kSharedSet), reflector_.Number(kPrintfBinding),
                    reflector_.Number(kBufferBytes)});
    builder_.Reserve();
    for (const Instruction& instruction : module_.code) {
      builder_.origin = instruction.origin;
      if (IsPrintf(module_, instruction) && !module_.Exhausted()) {
        Convert(as::ExtInst(instruction));
      } else {
        builder_.code.push_back(instruction);
      }
    }
    if (reporter_.failed() || module_.Exhausted()) return reporter_.Finish();
    InsertTwins();
    builder_.Commit();
    DropUsesOfStrings();
    return reporter_.Finish();
  }

 private:
  std::optional<LiteralChoice> Literals(const Instruction& call, Id pointer) {
    std::optional<LiteralChoice> choice;
    if (IsPointer(module_, pointer)) choice = FindLiterals(module_, shapes_, pointer);
    if (!choice) {
      reporter_.Error(Problem::kInexpressible, call,
                      "printf is given a format or a %s that is not a string literal",
                      "print other strings a character at a time, with %c");
    }
    return choice;
  }

  void Convert(const as::ExtInst& call) {
    const Id format = call[as::ExtInst::kArguments];
    const std::optional<LiteralChoice> formats = Literals(call, format);
    if (!formats) return;
    std::vector<bool> is_string(call.count);
    for (const Literal& literal : formats->literals) {
      const std::string conversions = Conversions(literal.text);
      for (size_t at = 0; at < std::min(conversions.size(), is_string.size()); ++at)
        is_string[at] = is_string[at] || conversions[at] == 's';
    }
    Operands record, sizes;
    for (const Id argument : call.operands(as::ExtInst::kArguments + 1)) {
      const Operands words = WordsOf(call, argument, is_string[sizes.size()]);
      record.insert(record.end(), words.begin(), words.end());
      sizes.push_back(words.size() * kWordBytes);
    }
    record.insert(record.begin(), NumberOf(format, *formats, sizes));
    Id& function = writers_[record.size()];
    if (function == 0) function = Writer(record.size());
    record.insert(record.begin(), function);
    const Id status = builder_.Emit(Op::FunctionCall, builder_.Uint(), record);
    if (module_.Def(call.type).op == Op::TypeInt)
      builder_.DefineAs(call.result, builder_.Resize(call.type, status, true));
  }

  // The float that a double is made from or, being constant, equals. Or else the value.
  Id Unpromoted(Id value) {
    const Instruction source = module_.Def(value);
    if (module_.Def(source.type).op != Op::TypeFloat || builder_.WidthOf(value) != 2 * kWordBits)
      return value;
    if (source.op == Op::FConvert) return as::Unary(source).operand();
    if (source.op != Op::Constant && source.op != Op::ConstantNull) return value;
    const auto wide = std::bit_cast<double>(uint64_t{source[1]} << kWordBits | source[0]);
    if (std::isfinite(wide) && std::abs(wide) > std::numeric_limits<float>::max()) return value;
    const auto narrow = static_cast<float>(wide);
    if (narrow != wide && !std::isnan(wide)) return value;
    return builder_.Constant(std::bit_cast<uint32_t>(narrow));
  }

  Operands WordsOf(const Instruction& call, Id value, bool is_string) {
    if (IsPointer(module_, value) && is_string) {
      const std::optional<LiteralChoice> strings = Literals(call, value);
      return {strings ? NumberOf(value, *strings, {}) : 0};
    }
    if (IsPointer(module_, value))
      return PackWords(builder_, ComponentsOf(builder_, builder_.ToWordPair(value)));
    // A host prints a float as well as the double that C promotes it to, and knows no lone half.
    value = Unpromoted(value);
    const Id type = module_.TypeOf(value);
    if (module_.Def(type).op == Op::TypeFloat && builder_.WidthOf(value) < kWordBits)
      value = builder_.Emit(Op::FConvert, builder_.Global(Op::TypeFloat, 0, {kWordBits}), {value});
    if (ComponentBits(module_, type) == 0) {
      reporter_.Error(Problem::kInexpressible, call, "printf is given a value that it cannot print",
                      "pass numbers, vectors and pointers");
      return {};
    }
    return PackWords(builder_, ComponentsOf(builder_, value));
  }

  // The constant that names a string, and the sizes of the arguments that follow it.
  Id NumberOf(std::string_view text, const Operands& sizes) {
    Id& number = numbers_[{std::string(text), sizes}];
    if (number == 0) {
      number = reflector_.Number(numbers_.size() - 1);
      Operands operands = {number, reflector_.String(text)};
      for (const uint32_t size : sizes) operands.push_back(reflector_.Number(size));
      reflector_.Add(NonSemanticClspvReflectionPrintfInfo, operands);
    }
    return number;
  }

  // Each choice among pointers gets a twin that chooses among numbers.
  Id NumberOf(Id pointer, const LiteralChoice& choice, const Operands& sizes) {
    if (!choice.is_traced) return Search(pointer, choice.literals, sizes);
    absl::flat_hash_map<Id, Id> numbers;
    for (const Literal& literal : choice.literals)
      numbers[literal.pointer] = NumberOf(literal.text, sizes);
    for (const Instruction& step : choice.choices) numbers[step.result] = module_.NewId();
    for (const Instruction& step : choice.choices) {
      Operands operands(step.operands().begin(), step.operands().end());
      for (Id& id : operands) id = numbers.contains(id) ? numbers[id] : id;
      twins_[step.result].push_back(
          module_.Make(step.op, builder_.Uint(), numbers[step.result], operands, step.origin));
    }
    return numbers[pointer];
  }

  Id Search(Id pointer, const std::vector<Literal>& literals, const Operands& sizes) {
    Id number = NumberOf(kUnknownString, sizes);
    for (const Literal& literal : literals) {
      const Id matches = builder_.Emit(Op::PtrEqual, builder_.Bool(), {pointer, literal.pointer});
      number = builder_.Select(builder_.Uint(), matches, NumberOf(literal.text, sizes), number);
    }
    return number;
  }

  void InsertTwins() {
    for (const Instruction& instruction : std::exchange(builder_.code, {})) {
      builder_.code.push_back(instruction);
      if (const std::vector<Instruction>* twins = twins_.Find(instruction.result))
        builder_.code.insert(builder_.code.end(), twins->begin(), twins->end());
    }
  }

  // The buffer's first word counts the words that were asked for. A record that does not fit leaves
  // only its first word, from which the host learns that. Counting then stops, so it cannot wrap.
  Id Writer(uint32_t length) {
    Builder& b = builder_;
    const Id word = b.Uint();
    FunctionBuilder function(b, "qptr.printf", word);
    Operands record(length);
    for (Id& part : record) part = function.Parameter(word);
    const Access status = {.pointer = function.Variable(word, kWordBytes)};
    b.Store(b.Constant(~0U), status);
    const Id data = b.Offset(buffer_, kWordBytes);
    const Id room = b.Emit(Op::QLength, word, {data, kWordBytes});
    const Id device = b.Constant(Word(spv::Scope::Device)), relaxed = b.Constant(0);
    const auto if_fits = [&](Id end, absl::FunctionRef<void()> body) {
      EmitIf(b, function, b.Emit(Op::ULessThanEqual, b.Bool(), {end, room}), body);
    };
    if_fits(b.Emit(Op::AtomicLoad, word, {buffer_, device, relaxed}), [&] {
      const Id start = b.Emit(Op::AtomicIAdd, word, {buffer_, device, relaxed, b.Constant(length)});
      const auto write = [&](uint32_t at) {
        b.Store(record[at],
                {.pointer = b.Element(data, b.Apply(Op::IAdd, start, at), kWordBytes, 0)});
      };
      if_fits(b.Apply(Op::IAdd, start, 1), [&] { write(0); });
      if_fits(b.Apply(Op::IAdd, start, length), [&] {
        for (uint32_t at = 1; at < length; ++at) write(at);
        b.Store(b.Constant(0), status);
      });
    });
    function.Return(b.Load(word, status));
    return function.Finish();
  }

  // `interface` then drops the strings that nothing names.
  void DropUsesOfStrings() {
    RemoveDeadValues(module_, [](const Instruction& value) {
      return IsDerivation(value.op) || value.op == Op::Phi || value.op == Op::Select ||
             value.op == Op::FConvert;
    });
  }

  Module& module_;
  Builder builder_;
  Reflector reflector_;
  Reporter reporter_;
  Shapes shapes_;
  Id buffer_ = 0;
  absl::flat_hash_map<std::pair<std::string, Operands>, Id> numbers_;
  absl::flat_hash_map<size_t, Id> writers_;  // By the length of their records.
  IdMap<std::vector<Instruction>> twins_;
};

}  // namespace

Diagnostics ConvertPrintf(Module& module, const Target&) {
  const auto is_printf = [&](const Instruction& call) { return IsPrintf(module, call); };
  if (std::ranges::none_of(module.code, is_printf)) return {};
  return Converter(module).Run();
}

}  // namespace qptr::ir
