#include "query/outside.h"

#include "kernel/editing.h"
#include "qptr/call_graph.h"
#include "qptr/grammar.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"
#include "query/accesses.h"
#include "query/new_function.h"

namespace qptr::query {

namespace as = ir::as;

using ir::Id;
using ir::Op;

Outside::Outside(ir::Module& module, const Listing& listing)
    : module_(module), shapes_(module), builder_(module) {
  const bool is_kernel = module.HasPhysicalPointers();
  const auto is_linked = [&](Id id) { return module.Has(id, ir::Decoration::LinkageAttributes); };
  for (uint32_t index = 0; index < listing.size(); ++index) {
    if (listing.MayCallOut(listing[index])) calls_out_.insert(listing.AsRead(index).origin);
  }
  const absl::flat_hash_set<Id> taken(listing.taken().begin(), listing.taken().end());
  for (const analysis::Function& function : listing.functions()) {
    const Id id = function.id;
    if (function.blocks.empty() || listing.IsEntryPoint(id) || !listing.IsCalledFromOutside(id))
      continue;
    const bool is_called = is_kernel
                               ? taken.contains(id) && (listing.is_library() || listing.calls_out())
                               : taken.contains(id) || is_linked(id);
    if (is_called) called_.push_back(id);
    if (is_called || listing.is_library()) returning_.insert(id);
  }
  is_open_ = !calls_out_.empty() || !returning_.empty();
  for (const ir::Instruction& global : module.globals) {
    if (global.op == Op::QVariable && is_linked(global.result) &&
        !module.Has(global.result, ir::Decoration::BuiltIn)) {
      linked_variables_.push_back(global.result);
      // The module that defines it may have set it to anything that is linked.
      is_open_ |= ir::ImportName(module, global.result).has_value();
    }
  }
  ir::Shapes shapes(module);  // Flattening changes the types.
  for (const ir::Instruction& at : module.code) {
    const Accesses accesses = is_kernel ? AccessesOf(module, shapes, at) : Accesses();
    if (!accesses.empty() && module.Def(accesses[0].pointer).op == Op::QTyped &&
        !ir::IsPointer(module, at.result))
      foreign_.insert(at.origin);
  }
}

Id Outside::Add() {
  if (!is_open_ && foreign_.empty()) return 0;
  // Memory of this class holds any number, besides what is stored.
  shared_ = builder_.NewGlobal(
      Op::QVariable, builder_.Pointer(),
      ir::Operands{ir::Word(ir::StorageClass::Output), ir::kUnsizedVariable, 0, 0, 0});
  for (const ir::Instruction& instruction : module_.code) Rewrite(instruction);
  if (is_open_) return AddOtherModules();
  builder_.Commit();
  return 0;
}

bool Outside::MayHoldPointer(Id type) {
  if (type == 0 || module_.Def(type).op == Op::TypeVoid) return false;
  const ir::Shape& shape = shapes_.Of(type);
  return shape.has_pointer || (!shape.has_handle && shape.size >= shapes_.pointer_size());
}

// However narrow, it may be a piece of an address.
void Outside::Give(Id value) {
  const Id type = module_.TypeOf(value);
  if (module_.Def(value).op == Op::Function || type == 0) return;
  if (MayHoldPointer(type) || (!shapes_.Of(type).has_handle && shapes_.Of(type).size != 0))
    builder_.Store(value, {.pointer = shared_});
}

void Outside::Rewrite(ir::Instruction instruction) {
  const Op op = instruction.op;
  if (op == Op::Function) function_ = instruction.result;
  if (op == Op::ReturnValue && returning_.contains(function_))
    Give(as::ReturnValue(instruction).value());
  // Flattening has dropped the marks by which provenance knows what such an instruction may change.
  if (foreign_.contains(instruction.origin) && !ir::IsPointer(module_, instruction.result)) {
    instruction = ir::MapIds(module_, instruction, [&](Id id) {
      if (!ir::IsPointer(module_, id)) return id;
      return builder_.Emit(Op::QTyped, builder_.Pointer(), {id, builder_.Uint(), ir::kRunAccess});
    });
  }
  const bool calls_out = (op == Op::FunctionCall || op == Op::FunctionPointerCallINTEL) &&
                         calls_out_.contains(instruction.origin);
  if (!calls_out) return builder_.code.push_back(instruction);
  for (const Id argument : instruction.operands(as::FunctionCall::kArguments)) Give(argument);
  if (!MayHoldPointer(instruction.type)) return builder_.code.push_back(instruction);
  const Id own = module_.NewId();
  builder_.code.push_back(
      module_.Make(op, instruction.type, own, instruction.operands(), instruction.origin));
  const Id condition = builder_.Emit(Op::Undef, builder_.Bool(), {});
  const Id other = builder_.Load(instruction.type, {.pointer = shared_});
  builder_.EmitAs(instruction.result, Op::Select, instruction.type, {condition, own, other});
}

// Memory ignores time, so each step is taken once.
Id Outside::AddOtherModules() {
  const ir::CallGraph calls(module_);
  BeginFunction(builder_);
  for (const Id variable : linked_variables_) Give(variable);
  const Id pointer = builder_.Pointer(), any = builder_.Emit(Op::Undef, builder_.Uint(), {});
  const ir::Access shared{.pointer = builder_.Step(shared_, any, 1)};
  const ir::Access reached{.pointer = builder_.Step(builder_.Load(pointer, shared), any, 1)};
  builder_.Store(reached.pointer, shared);
  builder_.Store(builder_.Load(pointer, reached), shared);
  builder_.Store(reached.pointer, reached);

  // Calling a Kernel's host makes the memory behind its addresses that behind these.
  if (module_.HasFlatPointers() && !module_.entry_points.empty())
    called_.push_back(as::EntryPoint(module_.entry_points.front()).entry_point());
  for (const Id function : called_) {
    ir::Operands call = {function};
    for (const Id parameter : calls.Find(function).parameters)
      call.push_back(builder_.Load(module_.TypeOf(parameter), {.pointer = shared_}));
    builder_.Emit(Op::FunctionCall, module_.TypeOf(function), call);
  }
  EndFunction(builder_);
  return reached.pointer;
}

}  // namespace qptr::query
