#include "legalize/accesses.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "legalize/atomics.h"
#include "legalize/dispatch.h"
#include "legalize/editing.h"
#include "legalize/outline.h"
#include "legalize/pieces.h"
#include "legalize/search.h"
#include "legalize/use_marks.h"
#include "legalize/words.h"
#include "qptr/named_operands.h"
#include "qptr/positions.h"
#include "qptr/prefetch.h"
#include "qptr/storage_only.h"

namespace qptr::ir {
namespace {

// A null initializer suits any type without pointers. Others follow a new type as stores.
bool LosesInitializer(const Module& module, const Layouts& layouts, const Root& root) {
  const Instruction variable = module.Def(root.id);
  if (variable.op != Op::QVariable || VariableOp(variable).initializer == 0) return false;
  const Allocation& allocation = *layouts.AllocationOf(root.id);
  const Shape& view = *allocation.views[0];
  const bool is_null = module.Def(VariableOp(variable).initializer).op == Op::ConstantNull;
  if (allocation.is_kept && Layouts::KeepsType(view, allocation.flavor)) return false;
  return IsLocalClass(root.storage) && (!is_null || view.has_pointer);
}

// Whether an access loads or stores. What emits one gives the result of a load, and 0 for a store.
class Direction {
 public:
  static Direction Load() { return {}; }
  static Direction Store(Id value) { return Direction(value); }

  bool loads() const { return loads_; }
  Id stored() const { return stored_; }
  const char* function_name() const { return loads_ ? "qptr.read" : "qptr.write"; }

 private:
  Direction() = default;
  explicit Direction(Id stored) : loads_(false), stored_(stored) {}

  bool loads_ = true;
  Id stored_ = 0;
};

class AccessRewriter {
 public:
  AccessRewriter(Module& module, Layouts& layouts)
      : module_(module),
        layouts_(layouts),
        shapes_(layouts.shapes()),
        first_new_(module.bound()),
        builder_(module),
        uses_(module),
        pieces_(builder_, layouts),
        search_(builder_, layouts, pieces_) {}

  void Run() {
    const std::vector<Body> bodies = MoveInitializers();
    constexpr size_t kUsualForPlan = 8;
    builder_.ReserveFor(module_.code.size() + kUsualForPlan * layouts_.plans().size());
    auto body = bodies.begin();
    const auto initialize_up_to = [&](size_t position) {
      for (; body != bodies.end() && body->start <= position && !module_.Exhausted(); ++body) {
        EmitAt(body->start, [&] {
          if (body->is_entry_point) Initialize(0);
          Initialize(body->function);
        });
      }
    };
    for (const Plan& plan : layouts_.plans()) {
      FetchOperandsAhead(module_.code, copied_, plan.position + 1);
      initialize_up_to(plan.position);
      if (module_.Exhausted()) break;
      EmitAt(plan.position, [&] {
        const Instruction& access = module_.code[plan.position];
        Carry(plan, access);
        // The result may have become a copy, whose operand will replace it in the old code.
        const as::Unary copy(module_.Def(access.result));
        if (copy.op == Op::CopyObject) uses_.Add(copy.operand());
      });
      copied_ = plan.position + 1;
    }
    initialize_up_to(module_.code.size());
    builder_.Copy(copied_, module_.code.size());
    uses_.Sweep(builder_.generated, 0, [](Id) { return true; });
    builder_.Commit();
    layouts_.Refresh();
  }

 private:
  // Where a function's own code starts.
  struct Body {
    size_t start;
    Id function;
    bool is_entry_point;
  };

  // Takes the initializers that become stores off their variables. Gives the places for the stores.
  std::vector<Body> MoveInitializers() {
    for (const Root& root : layouts_.roots().all()) {
      if (LosesInitializer(module_, layouts_, root))
        initialized_[root.function].push_back(module_.Def(root.id));
    }
    if (initialized_.empty()) return {};
    const std::vector<bool> is_entry_point = PlanSharedPrologue(module_, initialized_);
    const auto strip_initializer = [&](Instruction& variable) {
      const Root* root =
          variable.op == Op::QVariable ? layouts_.roots().Find(variable.result) : nullptr;
      if (root != nullptr && LosesInitializer(module_, layouts_, *root))
        variable = WithoutInitializer(module_, variable);
    };
    for (Instruction& global : module_.globals) strip_initializer(global);
    std::vector<Body> bodies;
    Id function = 0;  // Until its first block is reached.
    for (const uint32_t at : PositionsOf<Op::Function, Op::Label, Op::QVariable>(module_.code)) {
      Instruction& instruction = module_.code[at];
      strip_initializer(instruction);
      if (instruction.op == Op::Function) function = instruction.result;
      if (instruction.op != Op::Label || function == 0) continue;
      bodies.push_back({BodyStart(module_.code, at), function, is_entry_point[function]});
      function = 0;
    }
    return bodies;
  }

  // Passes on the code before `position`, and adds what matters of all that `emit` makes.
  template <typename Emit>
  void EmitAt(size_t position, Emit emit) {
    builder_.Copy(std::exchange(copied_, position), position);
    const size_t first = builder_.code.size();
    emit();
    uses_.Sweep(builder_.code, first, [&](Id id) { return id >= first_new_; });
  }

  Cursor CursorAt(const Access& access) {
    Cursor cursor{.access = access};
    const Place& place = pieces_.PlaceOf(cursor);
    if (const Allocation* allocation = layouts_.AllocationOf(place.base)) {
      cursor.allocation = allocation;
      const Site site(place.offset, place.terms, access.type != 0 ? shapes_.Of(access).extent : 1,
                      allocation->size);
      cursor.first = site.first;
      cursor.last = site.last;
    }
    return cursor;
  }

  void Initialize(Id owner) {
    const std::vector<Instruction>* variables = initialized_.Find(owner);
    if (variables == nullptr) return;
    for (const Instruction& variable : *variables) {
      builder_.origin = variable.origin;
      const Id value = VariableOp(variable).initializer;
      const Access access{.kind = Access::kStore,
                          .writes = true,
                          .pointer = variable.result,
                          .type = module_.TypeOf(value)};
      Transfer(CursorAt(access), shapes_.Of(access), Direction::Store(value));
    }
  }

  void Carry(const Plan& plan, const Instruction& instruction) {
    builder_.origin = instruction.origin;
    if (plan.action == Plan::kDrop) return EmitNoAccess(builder_, instruction);
    const Access access = AsAccess(module_, instruction);
    Cursor cursor = CursorAt(access);
    cursor.plan = plan;
    if (access.kind == Access::kLength) return RewriteLength(instruction, cursor);
    const Shape& shape = shapes_.Of(access);
    if (plan.packs) return StorePacked(cursor, shape, as::QStore(instruction).value());
    Id result = 0;
    if (access.kind <= Access::kStore) {
      const Direction direction =
          access.writes ? Direction::Store(as::QStore(instruction).value()) : Direction::Load();
      result = plan.action == Plan::kEnumerate ? Seek(cursor, shape, direction)
                                               : Transfer(cursor, shape, direction);
    } else if (plan.action == Plan::kEnumerate) {
      search_.Start(cursor, shape);
      result = search_.Atomic(cursor, instruction);
    } else if (cursor.allocation == nullptr) {
      result = pieces_.Atomic(cursor, shape, instruction);
    } else {
      const Path path = Descend(cursor.view(), pieces_.SiteOf(cursor), shape);
      if (path.is_exact) {
        return builder_.code.push_back(module_.With(instruction, as::PointerUse::kPointer,
                                                    pieces_.PointerAlong(cursor, path)));
      }
      result = IsOn(path, shape) ? EmitAtomicAs(builder_, layouts_, instruction,
                                                pieces_.PointerAlong(cursor, path),
                                                ValueType(builder_, *path.node))
                                 : pieces_.Atomic(cursor, shape, instruction);
    }
    if (instruction.result != 0 && result != 0) builder_.DefineAs(instruction.result, result);
  }

  void RewriteLength(const Instruction& length, const Cursor& cursor) {
    const auto [start, array] = TailOf(cursor.view());
    const Site site = pieces_.SiteOf(cursor);
    const Id pointer = builder_.Offset(pieces_.PointerAlong(cursor, Path()), start);
    Linear bytes{
        start,
        {{builder_.Emit(Op::QLength, builder_.Uint(), {pointer, array->stride}), array->stride}}};
    bytes.Add(Linear::Of(site.offset, site.terms), -1);
    int64_t unit = std::gcd<int64_t>(as::QLength(length).stride(), bytes.constant);
    for (const auto& term : bytes.terms) unit = std::gcd(unit, term.second);
    const Id count = builder_.Apply(Op::UDiv, EmitQuotient(builder_, bytes, unit),
                                    static_cast<uint32_t>(as::QLength(length).stride() / unit));
    builder_.DefineAs(length.result, builder_.Resize(length.type, count, false));
  }

  Id Emit(Access access, const Shape& shape, Direction direction) {
    access.matrix_stride = shape.matrix.stride;
    access.flags = (access.flags & (kCoherentAccess | kVolatileAccess)) |
                   (shape.matrix.row_major ? kRowMajorAccess : 0);
    if (direction.loads()) return builder_.Load(ValueType(builder_, shape), access);
    builder_.Store(direction.stored(), access);
    return 0;
  }

  Id EmitConverted(const Access& access, const Shape& shape, const Shape& leaf,
                   Direction direction) {
    if (direction.loads()) return Reinterpret(builder_, Emit(access, leaf, direction), leaf, shape);
    return Emit(access, leaf,
                Direction::Store(Reinterpret(builder_, direction.stored(), shape, leaf)));
  }

  // Gives nothing unless one instruction, and perhaps a conversion, makes the access.
  std::optional<Id> TransferWhole(const Cursor& cursor, const Shape& shape, Direction direction) {
    if (cursor.searched) return std::nullopt;
    Access access = cursor.access;
    if (cursor.allocation == nullptr) {
      if (shape.has_narrow && layouts_.addresses_share_words()) return std::nullopt;
      const Place place = pieces_.PlaceOf(cursor);
      if (layouts_.IsWholeBehindAddress(place, shape, access.memory.alignment))
        return Emit(access, shape, direction);
      const Shape* pointee = layouts_.regions().TypeOf(place.base).pointee;
      if (pointee == nullptr) return std::nullopt;
      const Path path = Descend(*pointee, SiteBehindAddress(place), shape);
      const uint32_t alignment =
          access.memory.alignment != 0 ? access.memory.alignment : shape.scalar_size;
      if (!IsOn(path, shape) || alignment < path.node->scalar_size) return std::nullopt;
      return EmitConverted(access, shape, *path.node, direction);
    }
    const Path path = Descend(cursor.view(), pieces_.SiteOf(cursor), shape);
    if (path.is_exact && layouts_.IsWhole(*cursor.allocation, *path.node, shape)) {
      return Emit(pieces_.LeafAccess(cursor, path), shape, direction);
    }
    if (IsOn(path, shape))
      return EmitConverted(pieces_.LeafAccess(cursor, path), shape, *path.node, direction);
    return std::nullopt;
  }

  Id Transfer(const Cursor& cursor, const Shape& shape, Direction direction) {
    if (shape.extent == 0 || module_.Exhausted())
      return direction.loads() ? builder_.Emit(Op::Undef, ValueType(builder_, shape), {}) : 0;
    if (const auto whole = TransferWhole(cursor, shape, direction)) return *whole;
    if (!shape.IsSplittable()) {
      if (direction.loads())
        return cursor.searched ? search_.Load(cursor, shape) : pieces_.Load(cursor, shape);
      cursor.searched ? search_.Store(cursor, shape, direction.stored())
                      : pieces_.Store(cursor, shape, direction.stored());
      return 0;
    }
    if (shape.kind == Shape::kArray &&
        (shape.scalars > kMostUnrolledScalars || shape.length != 0) &&
        (cursor.allocation == nullptr || cursor.searched ||
         Fits(cursor.view(), pieces_.SiteOf(cursor).AnyElement(shape), *shape.element,
              Fitting::kPieces))) {
      return TransferByLoop(cursor, shape, direction);
    }
    Operands parts;
    for (uint32_t number = 0; number < shape.parts() && !module_.Exhausted(); ++number) {
      const auto [offset, part] = shape.Part(number);
      if (!direction.loads() && part->extent == 0) continue;
      parts.push_back(Transfer(
          pieces_.Advance(cursor, offset), *part,
          direction.loads() ? direction
                            : Direction::Store(ExtractPart(direction.stored(), *part, number))));
    }
    return direction.loads() ? EmitComposite(builder_, shape.type, parts) : 0;
  }

  Id ExtractPart(Id value, const Shape& part, uint32_t number) {
    const Instruction whole = module_.Def(value);
    const bool lists_parts =
        whole.op == Op::ConstantComposite || whole.op == Op::CompositeConstruct;
    if (lists_parts && whole.count == shapes_.Of(whole.type).parts()) return whole[number];
    return EmitPart(builder_, ValueType(builder_, part), value, number);
  }

  void Pack(const Shape& shape, Id value, int64_t offset, std::vector<Id>& words) {
    if (shape.IsLeaf()) {
      const WordValues own = ToWords(builder_, value, shape);
      Id& word = words[offset / 4];
      word = shape.size >= 4 ? own[0]
                             : builder_.Emit(Op::BitFieldInsert, builder_.Uint(),
                                             {word, own[0], builder_.Constant(offset % 4 * 8),
                                              builder_.Constant(shape.scalar_size * 8)});
      if (shape.size == 8) words[offset / 4 + 1] = own[1];
      return;
    }
    for (uint32_t number = 0; number < shape.parts() && !module_.Exhausted(); ++number) {
      const auto [start, part] = shape.Part(number);
      if (part->extent > 0) Pack(*part, ExtractPart(value, *part, number), offset + start, words);
    }
  }

  void StorePacked(const Cursor& cursor, const Shape& shape, Id value) {
    std::vector<Id> words(shape.extent / 4, builder_.Constant(0));
    Pack(shape, value, 0, words);
    for (size_t number = 0; number < words.size(); ++number)
      Transfer(pieces_.Advance(cursor, 4 * static_cast<int64_t>(number)), shapes_.Unsigned(4),
               Direction::Store(words[number]));
  }

  // A value cannot be indexed at run time, so it passes through a variable of its own type.
  Id TransferByLoop(Cursor cursor, const Shape& array, Direction direction) {
    const Shape& plain = shapes_.Of(array.type);
    Outline outline(builder_, direction.function_name(), direction.loads() ? array.type : 0);
    const Place place = pieces_.PlaceOf(cursor);
    const Id start = outline.PassPointer(place, &layouts_);
    const Id staging = outline.Variable(array.type, static_cast<uint32_t>(plain.size));
    layouts_.AddTemporary(staging, array.type);
    if (!direction.loads()) builder_.Store(outline.Pass(direction.stored()), {.pointer = staging});
    cursor.last = pieces_.SiteOf(cursor).AnyElement(array).last;
    cursor.access.memory = cursor.access.memory.At(array.stride);
    const Id count = array.length != 0 ? builder_.Resize(builder_.Uint(), array.length, false)
                                       : builder_.Constant(array.count);
    outline.Loop(count, [&](Id index) {
      const Access staged{
          .pointer = builder_.Element(staging, index, plain.stride, plain.count, plain.length)};
      cursor.access.pointer =
          builder_.Element(start, index, array.stride, array.count, array.length);
      if (direction.loads())
        return builder_.Store(Transfer(cursor, *array.element, direction), staged);
      const Id element = builder_.Load(ValueType(builder_, *array.element), staged);
      Transfer(cursor, *array.element, Direction::Store(element));
    });
    outline.Return(direction.loads() ? builder_.Load(array.type, {.pointer = staging}) : 0);
    return outline.Call();
  }

  // A few places that each have the value's type are quicker to switch among than to search for.
  Id Seek(Cursor cursor, const Shape& shape, Direction direction) {
    constexpr int64_t kMostCases = 8;
    const Site site = pieces_.SiteOf(cursor);
    int64_t period = 0;
    for (const Term& term : site.terms) period = std::gcd<int64_t>(period, term.stride);
    bool switches = site.last - site.first < kMostCases * period && !cursor.view().specialized;
    for (int64_t offset = site.first; switches && offset <= site.last; offset += period)
      switches =
          Fits(cursor.view(), Site(offset, {}, shape.extent, kEndless), shape, Fitting::kWhole);
    if (switches) return Enumerate(cursor, shape, direction, period);
    search_.Start(cursor, shape);
    return Transfer(cursor, shape, direction);
  }

  Id Enumerate(Cursor cursor, const Shape& shape, Direction direction, int64_t period) {
    const Site site = pieces_.SiteOf(cursor);
    Place start = pieces_.PlaceOf(cursor);
    start.offset = 0;
    start.terms.clear();
    Linear distance = Linear::Of(site.offset - site.first, site.terms);
    const Id outer_selector = EmitQuotient(builder_, distance, period);
    std::vector<uint32_t> labels((site.last - site.first) / period);
    std::iota(labels.begin(), labels.end(), 0);

    Outline outline(builder_, direction.function_name(),
                    direction.loads() ? ValueType(builder_, shape) : 0);
    const Id base = outline.PassPointer(start, &layouts_);
    const Id selector = outline.Pass(outer_selector);
    const Direction passed =
        direction.loads() ? direction : Direction::Store(outline.Pass(direction.stored()));
    outline.Switch(selector, labels, [&](size_t number) {
      cursor.first = cursor.last = site.first + static_cast<int64_t>(number) * period;
      cursor.access.pointer = builder_.Offset(base, cursor.first);
      return Transfer(cursor, shape, passed);
    });
    return outline.Call();
  }

  Module& module_;
  Layouts& layouts_;
  Shapes& shapes_;
  const Id first_new_;
  Builder builder_;
  UseMarks uses_;
  Pieces pieces_;
  Search search_;
  size_t copied_ = 0;      // How much of the old code has been passed on.
  Prologues initialized_;  // The variables that each function has to initialize.
};

}  // namespace

bool NeedsRewriting(const Module& module, const Layouts& layouts) {
  return !layouts.plans().empty() ||
         std::ranges::any_of(layouts.roots().all(), [&](const Root& root) {
           return LosesInitializer(module, layouts, root);
         });
}

void RewriteAccesses(Module& module, Layouts& layouts) { AccessRewriter(module, layouts).Run(); }

}  // namespace qptr::ir
