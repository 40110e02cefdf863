// Writes one program. Internal: its parts are in values.cc, pointers.cc, roots.cc,
// statements.cc, integers.cc, rarities.cc, calls.cc, kernels.cc and strays.cc.
//
// Outside strays.cc nothing undefined can happen, because a pointer's type says what may be done
// with it (Promise), every variable is written when it is made, and every value says how long its
// pointers last.
//
// Calls that make choices or code never share an expression whose order C++ leaves open.

#ifndef QPTR_TESTS_FUZZ_PROGRAMS_GENERATOR_H_
#define QPTR_TESTS_FUZZ_PROGRAMS_GENERATOR_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/fuzz/programs/choices.h"
#include "tests/fuzz/programs/program_generator.h"
#include "tests/fuzz/programs/types.h"

namespace qptr::fuzz {

// The shortest-lived memory that a value may point into. The variables of main last as globals do.
enum class Life : uint8_t { kProgram, kCaller, kCall };

struct Value {
  const Type* pointee() const { return type->element; }
  const Promise& promise() const { return type->promise; }

  std::string id;
  const Type* type = nullptr;
  Life life = Life::kProgram;
  uint32_t root = 0;  // A number for the one allocation that a pointer is into, if that is known.
};

// What a program may use, and how it is written.
struct Style {
  bool int8 = false, int16 = false, int64 = false, floats = false, narrow_storage = false;
  bool selects_composites = false;
  bool untyped = false;            // It has untyped chains.
  bool in_memory = false;          // Every local and argument has a variable, as at -O0.
  bool true_classes = false;       // Pointer types start with their variable's class, not Generic.
  uint32_t casts = 0;              // How often, in percent, memory is seen as another type.
  uint32_t lanes = 1;              // Invocations, each with its own bytes of the shared memory.
  uint32_t columns = 2, rows = 2;  // Of the matrices whose pointers flow.
  Features features;
};

class Generator {
 public:
  Generator(std::span<const uint8_t> bytes, const Menu& menu);
  Program Generate();

 private:
  struct Local {
    Value value;
    std::string slot;  // The variable that holds it, if it is in memory.
  };

  struct Root {
    enum Form : uint8_t { kDirect, kInBlock, kBehindAddress };

    Value variable;
    const Type* pointer = nullptr;  // To one invocation's part.
    Form form = kDirect;
    bool has_lanes = false;
    bool is_buffer = false;
    bool needs_store = false;
  };

  // A parameter of the kernels, which all take the same ones.
  struct Argument {
    Value value;  // Each kernel adds its number to the id.
    std::string decorations;
    std::string slot = {};  // The variable in which other functions find it, if they do.
  };

  struct Function {
    bool IsLike(const Function& other) const {
      return result == other.result && parameters == other.parameters &&
             by_value == other.by_value && recurses == other.recurses;
    }

    std::string id;
    const Type* result = nullptr;  // Null is void.
    std::vector<const Type*> parameters;
    std::vector<bool> by_value;  // Of each parameter.
    bool recurses = false;       // A further, first parameter says how deep it may go.
    uint32_t depths = 1;         // That parameter is below this.
    uint32_t cost = 0;           // How many instructions a call runs, at most.
  };

  static constexpr int kFuelOfFunction = 150;

  using Carry = std::function<Value(const Value& carried)>;

  // program_generator.cc: code, and the frame of the module.
  Options ChooseOptions();
  Style ChooseStyle();
  void SuitFeatures(Style& style);
  bool Has(Feature feature) const { return style_.features[feature]; }
  // Whether the host can put addresses into buffers.
  bool HasAddresses() const {
    return !Has(kKernel) || program_.options.arguments == Arguments::kAddresses;
  }
  bool WantsCalls() const { return Has(kRecursion) || Has(kIndirectCalls); }
  std::string Header() const;
  std::string NewId() { return absl::StrCat("%v", ++last_id_); }
  template <typename... Operands>
  void Do(const char* op, const Operands&... operands) {
    std::string& line = code_.emplace_back(op);
    (absl::StrAppend(&line, " ", operands), ...);
    function_.cost += repeats_;
    --fuel_;
  }
  template <typename... Operands>
  Value Emit(const char* op, const Type* type, const Operands&... operands) {
    Value result{NewId(), type};
    Do(absl::StrCat(result.id, " = ", op).c_str(), type->id, operands...);
    return result;
  }
  void Label(const std::string& label);
  std::string Word(int64_t value) { return types_.Constant(word_, value); }
  std::string Null(const Type* type) {
    return types_.Declare("null", "OpConstantNull " + type->id);
  }
  Value Lane();
  void Merge(const char* op, const std::string& labels);
  void AddMain();
  void BeginFunction(std::string id, const Type* result);
  std::string ResultType(const Function& function) {
    return function.result != nullptr ? function.result->id : types_.Declare("void", "OpTypeVoid");
  }
  std::string Signature(const Function& function);
  void EndFunction(const std::string& signature, const std::string& parameters);

  // values.cc.
  const Type* AnyScalar();
  const Type* AnyData(int depth = 2);
  const Type* AnyType(int depth = 2);
  const Type* AnyStruct(const std::function<const Type*()>& member);
  const Type* AddressInteger();
  void Remember(const Value& value);
  Value Recall(const Local& local);
  std::optional<Value> Find(const std::function<bool(const Value&)>& fits);
  Value Make(const Type* type, Life life, int depth = 3);
  Value Construct(const Type* type, Life life, const std::function<Value(const Type*)>& part);
  Value Select(const Type* type, Life life, int depth);
  Value FromWord(const Type* type, const Value& word);
  Value AnyWord();
  Value Below(uint32_t bound);
  Value Condition();
  Value AnyPart(const Value& composite);
  void Observe(const Value& value);

  // pointers.cc.
  const Type* AnyPointerType(int depth);
  Value AnyPointer(Life life = Life::kCall);
  Value MakePointer(const Type* type, Life life);
  Value Derive(const Value& pointer);
  Value Descend(const Value& pointer);
  std::optional<Value> CastWithin(const Value& pointer, const Type* pointee, Promise least);
  Value Advance(const Value& pointer, const Type* unit, const Value& count, uint32_t alignment);
  Value Retype(const Value& pointer, const Type* type);
  Value ToAddress(const Value& pointer, const Type* integer);
  Value FromAddress(const Value& address, const Type* pointer);
  std::string Aligned(const Value& pointer);
  Value Load(const Value& pointer);
  void Store(const Value& pointer, const Value& value);
  Life LifeToStore(const Value& pointer) const;
  const Type* Unit(uint32_t alignment);

  // roots.cc.
  std::string ClassFor(const std::string& storage) const;
  Value NewVariable(const Type* type);
  Value NewRoot(const Type* pointee, Promise least, Life life);
  Root NewGlobal(const Type* pointee, const std::string& storage, bool for_each_lane = true);
  Root NewBuffer(const Type* pointee, Promise least);
  Value Bind(const Type* type, interpret::Buffer::Kind kind, uint32_t size);
  size_t AddRandomBuffer(uint32_t size);
  Value Reach(const Root& root);
  Value Initial(const Type* type);
  void WalkHeap();

  // statements.cc.
  void Statements();
  void Statement();
  void Block(const std::function<void()>& body);
  Value Branch(const Value& condition, const Type* type, Life life,
               const std::function<Value(bool)>& arm);
  Value Loop(const Value& count, const Value& first, const Carry& carry,
             const std::function<Value(const Value&)>& goes_on = nullptr);
  void WalkArray();
  void GuardNull();
  void ComparePointers();
  void Atomic();
  void Copy();
  void CopyBytes();
  void Leave(const Value& condition, const std::function<void()>& end);

  // calls.cc.
  void AddFunction();
  void Return();
  void Call();
  void CallOneOf(const std::vector<const Function*>& callees, const std::string& depth,
                 bool is_indirect);
  Value PointerTo(const std::vector<const Function*>& callees);
  void Recurse();
  void AddGoBetween();
  void RunTimeArray();
  void Trap();

  // kernels.cc.
  void BeginKernels();
  Value NewArgument(const Type* type, interpret::Argument passed, std::string decorations = "");
  Value BindArgument(const Type* pointer);
  Value InArgument(const Type* pointer);
  Value Visible(Value variable);
  void PublishArguments();
  void EndKernels();
  void Tangle();
  void Barrier();
  void InitialPointers();

  // integers.cc.
  Value Number(const Type* integer, uint64_t bits);
  Value Binary(const char* op, const Value& a, const Value& b);
  Value Binary(const char* op, const Value& a, uint64_t bits);
  Value Widen(const Value& word, const Type* integer);
  Value Sum(const Value& a, const Value& b, bool subtracts);
  Value Hide(const Value& value);
  Value InPieces(const Value& x);
  Value ThereAndBack(const Value& x, const Value& other);
  Value BitTricks(const Value& x, uint64_t alignment);
  Value AnyAmount(const Type* integer);
  Value Launder(const Value& pointer, bool may_be_null = false);
  void Relocate();
  void Order();
  void WalkXorList();
  Value ThroughFreshWord(const Value& number);

  // rarities.cc.
  void FeatureStatement();
  void Use(const Value& pointer);
  void Crowd();
  void WideValue();
  void LongTable();
  void SharePointer();
  const Type* ScatteredType();
  Member WithMatrixLayout(const Type* type);
  Value NewScattered(const Type* type, Life life);
  void MeetMatrices();
  const Type* NewSpecializedArray(const Type* element, std::string& length);
  void SpecializedArray();
  void StorageOnlyAccess();

  // strays.cc.
  void NewLine();
  Value Aim(const Value& pointer, const Type* unit);
  Value Sometimes(const Type* integer, int64_t number);
  Value Displace(const Value& pointer, const Value& count);
  Value PassOn(const Value& pointer, const Value& other);
  void ReadStray(const Value& pointer);
  void WriteStray(const Value& pointer);
  void OffByOne();
  void GoFar();
  void Hop();
  void Stray();

  Choices choices_;
  const Menu menu_;
  Program program_;
  Style style_;
  Types types_;
  const Type* word_;
  std::minstd_rand random_;  // For data, on which the shape of the program does not depend.
  uint32_t last_id_ = 0;
  uint32_t last_root_ = 0;
  uint32_t last_line_ = 0;
  uint32_t bindings_ = 0;
  uint32_t specialized_ = 0;
  bool has_push_constants_ = false;
  int fuel_ = 0;  // Once it is used up, every choice is the one that ends soonest.
  std::vector<Root> roots_;
  Root input_, checksum_;
  std::string lane_;
  std::vector<Function> functions_;
  std::vector<Argument> arguments_;
  Value scalar_argument_;
  std::vector<std::string> entry_points_;
  std::string comments_;
  std::string text_;

  // Of the function that is being written.
  Function function_;
  Life own_life_ = Life::kCall;
  std::vector<uint32_t> own_roots_;
  std::string variables_;
  std::vector<std::string> code_;
  std::string block_;
  std::vector<Local> scope_;
  std::string depth_;     // The parameter of one that recurses,
  uint32_t fan_out_ = 0;  // and how often a call of it makes another.
  bool has_go_between_ = false;
  bool has_called_ = false;
  uint32_t repeats_ = 1;
  int nesting_ = 0;
};

}  // namespace qptr::fuzz

#endif  // QPTR_TESTS_FUZZ_PROGRAMS_GENERATOR_H_
