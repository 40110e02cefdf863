#include "analyze/handle_memory.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "qptr/grammar.h"
#include "qptr/id_map.h"
#include "qptr/named_operands.h"
#include "qptr/operations.h"

namespace qptr::ir {
namespace {

// The accesses to one pattern of bytes, either as a handle or as anything else.
struct Cell {
  Offsets offsets;
  int64_t size = 0;
  bool is_handle = false;
  bool is_written = false;
  Node read = 0;
  Node written = 0;
  std::vector<Instruction> loads;
};

using CellKey = std::tuple<int64_t, int64_t, int64_t, uint32_t, int64_t, bool>;
using Cells = std::map<CellKey, Cell>;  // By their least offset.

class MemoryConnector {
 public:
  MemoryConnector(const Module& module, const Pointers& pointers, LeafGraph& graph,
                  Reporter& reporter)
      : module_(module), pointers_(pointers), graph_(graph), reporter_(reporter) {}

  void Run() {
    for (const uint32_t position : pointers_.accesses) FindGroup(module_.code[position]);
    if (groups_.empty()) return;
    FindEntryPoints();
    for (const Instruction& instruction : module_.code) {
      if (instruction.op == Op::Function) entry_ = entries_.ValueOr(instruction.result);
      if (IsAccess(module_, instruction)) AddAccess(instruction);
    }
    for (const Cells& cells : groups_.values()) ConnectCells(cells);
    if (!read_handles_.empty()) RefuseReadHandles();
  }

 private:
  Id GroupOf(const Access& access) const {
    return pointers_.roots.Group(pointers_.places.Base(access.pointer));
  }

  void FindGroup(const Instruction& instruction) {
    const Access access = AsAccess(module_, instruction);
    if (access.kind > Access::kStore || graph_.LeavesOf(graph_.shapes().Of(access)).empty()) return;
    const Root* root = pointers_.roots.Find(pointers_.places.Base(access.pointer));
    if (root != nullptr && IsLocalClass(root->storage)) {
      groups_[GroupOf(access)];
    } else if (root == nullptr || root->storage != StorageClass::UniformConstant || access.writes) {
      reporter_.Error(
          Problem::kInexpressible, instruction,
          absl::StrCat("an image, sampler or other handle has no bytes, and can be kept only in "
                       "Function or Private memory; the pointer comes from ",
                       root != nullptr ? reporter_.Name(root->id) : "an address"),
          "keep an index into an array of handles there instead");
    }
  }

  // Entry points share no function that moves a handle, so any one will do.
  void FindEntryPoints() {
    for (const Instruction& entry : module_.entry_points) {
      const Id function = as::EntryPoint(entry).entry_point();
      if (entry.op == Op::EntryPoint) entries_[function] = function;
    }
    for (const Function* caller : pointers_.order.callers_first) {
      const Id entry = entries_.ValueOr(caller->id);
      for (const Instruction& call : caller->calls) {
        if (entry != 0) entries_[as::FunctionCall(call).function()] = entry;
      }
    }
  }

  // Whatever an entry point has read as bytes.
  Node CopiedHandles() {
    if (!copied_.contains(entry_)) copied_[entry_] = graph_.AddNode();
    return copied_[entry_];
  }

  void Touch(Cells& cells, const Instruction& instruction, const Offsets& offsets, int64_t size,
             const Node* handle) {
    if (size <= 0) return;
    const auto [found, is_new] = cells.try_emplace(
        {offsets.least, offsets.greatest, offsets.anchor, offsets.stride, size, handle != nullptr});
    Cell& cell = found->second;
    if (is_new) {
      cell = {offsets, size, handle != nullptr, false, graph_.AddNode(), graph_.AddNode(), {}};
    }
    const Node value = handle != nullptr ? *handle : CopiedHandles();
    if (instruction.op != Op::QStore) graph_.Connect(value, cell.read);
    if (instruction.op == Op::QLoad) return cell.loads.push_back(instruction);
    graph_.Connect(cell.written, value);
    cell.is_written = true;
  }

  void AddAccess(const Instruction& instruction) {
    const Access access = AsAccess(module_, instruction);
    Cells* cells = groups_.Find(GroupOf(access));
    if (cells == nullptr || access.kind > Access::kAtomic) return;
    const Shape& shape = graph_.shapes().Of(access);
    const Offsets start = OffsetsOf(module_, pointers_.places.Of(access.pointer));
    const LeafGraph::Range nodes = graph_.NodesOf(
        access.kind == Access::kStore ? as::QStore(instruction).value() : instruction.result);
    Node node = nodes.first;
    int64_t end = 0;
    const auto touch = [&](int64_t offset, int64_t size, const Node* handle) {
      Touch(*cells, instruction, start + Offsets::Exactly(offset), size, handle);
    };
    for (const Field& leaf : graph_.LeavesOf(shape).first(nodes.count)) {
      const int64_t size = leaf.shape->specialized ? kEndless : leaf.shape->extent;
      touch(end, leaf.offset - end, nullptr);
      touch(leaf.offset, size, &node);
      end = std::max(end, Saturate(leaf.offset + size));
      ++node;
    }
    touch(end, shape.extent - end, nullptr);
  }

  void Meet(const Cell& reader, const Cell& writer) {
    if (reader.is_handle || writer.is_handle) graph_.Connect(reader.read, writer.written);
  }

  // A sweep: a cell is compared with those that reach as far as its start.
  void ConnectCells(const Cells& cells) {
    constexpr size_t kMostOpen = 256;
    struct Overlaps {
      bool handle = false;
      bool bytes = false;
    };
    std::map<const Cell*, Overlaps> written_over;
    const auto meet = [&](const Cell& reader, const Cell& writer) {
      Meet(reader, writer);
      if (reader.is_handle || !writer.is_written) return;
      (writer.is_handle ? written_over[&reader].handle : written_over[&reader].bytes) = true;
    };
    std::vector<const Cell*> open;
    for (const auto& [key, cell] : cells) {
      std::erase_if(open, [&, least = cell.offsets.least](const Cell* earlier) {
        return earlier->offsets.greatest + earlier->size <= least;
      });
      if (open.size() > kMostOpen) return ConnectAll(cells);
      meet(cell, cell);
      for (const Cell* earlier : open) {
        if (!cell.offsets.MayOverlap(cell.size, earlier->offsets, earlier->size)) continue;
        meet(cell, *earlier);
        meet(*earlier, cell);
      }
      open.push_back(&cell);
    }
    // Where bytes are stored too, as in a union, a load may well mean those.
    for (const auto& [cell, overlaps] : written_over) {
      if (!overlaps.handle || overlaps.bytes || !cell->offsets.IsExact()) continue;
      for (const Instruction& load : cell->loads) {
        if (graph_.NodesOf(load.result).count == 0) read_handles_[load.result] = load;
      }
    }
  }

  void ConnectAll(const Cells& cells) {
    const Node all = graph_.AddNode();
    for (const auto& [key, cell] : cells) {
      graph_.Connect(all, cell.written);
      graph_.Connect(cell.read, all);
    }
  }

  void RefuseReadHandles() {
    for (const Instruction& user : module_.code) {
      if (IsDebugInfo(module_, user)) continue;
      if (user.op == Op::QStore) {
        const Root* root = pointers_.roots.Find(pointers_.places.Base(as::QStore(user).pointer()));
        if (root != nullptr && IsLocalClass(root->storage)) continue;
      }
      ForEachId(module_, user, [&](size_t, Id id) {
        const Instruction* load = read_handles_.Find(id);
        if (load == nullptr) return;
        reporter_.Error(
            Problem::kInexpressible, *load,
            absl::StrCat("an image, sampler or other handle has no bytes, and can be accessed only "
                         "as its own type; the pointer comes from ",
                         reporter_.Name(pointers_.places.Base(as::QLoad(*load).pointer()))),
            "load the handle as it was stored");
      });
    }
  }

  const Module& module_;
  const Pointers& pointers_;
  LeafGraph& graph_;
  Reporter& reporter_;
  IdMap<Cells> groups_;              // Those in which a handle is accessed.
  IdMap<Id> entries_;                // By function.
  IdMap<Node> copied_;               // By entry point.
  IdMap<Instruction> read_handles_;  // Loads of bytes where only handles are stored.
  Id entry_ = 0;
};

}  // namespace

Offsets OffsetsOf(const Module& module, const Place& place) {
  Offsets offsets = Offsets::Exactly(place.offset);
  for (const Term& term : place.terms) {
    const auto constant = ConstantValue(module, term.index);
    offsets =
        offsets + (constant       ? Offsets::Exactly(SaturatingMultiply(*constant, term.stride))
                   : term.is_step ? Offsets::MultiplesOf(term.stride)
                                  : Offsets::Run(term.stride, term.length != 0 ? 0 : term.count));
  }
  return offsets;
}

void ConnectHandleMemory(const Module& module, const Pointers& pointers, LeafGraph& graph,
                         Reporter& reporter) {
  MemoryConnector(module, pointers, graph, reporter).Run();
}

}  // namespace qptr::ir
