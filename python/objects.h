// Copies results into the package's own frozen classes, so that no Python object points into C++.

#ifndef QPTR_PYTHON_OBJECTS_H_
#define QPTR_PYTHON_OBJECTS_H_

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/analysis.h"
#include "api/execution.h"
#include "api/qptr.h"
#include "nanobind/nanobind.h"

namespace qptr::python {

namespace nb = nanobind;

// It has the types' fields in the order of the classes in qptr/*.py.
class Copier {
 public:
  // What came from a Program can be copied only with it.
  explicit Copier(const analysis::Program* program = nullptr) : program_(program) {}

  template <typename... Values>
  nb::object Tuple(const Values&... values) {
    return Pack({Copy(values)...});
  }

  nb::object Copy(const nb::object& object) { return object; }
  nb::object Copy(bool value) { return nb::bool_(value); }
  nb::object Copy(double value) { return nb::float_(value); }
  nb::object Copy(std::integral auto value) { return nb::int_(value); }
  // A module's strings may hold any bytes.
  nb::object Copy(std::string_view text) {
    const auto size = static_cast<Py_ssize_t>(text.size());
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the size.
    return Checked(PyUnicode_DecodeUTF8(text.data(), size, "backslashreplace"));
  }
  template <typename Value>
  nb::object Copy(const std::optional<Value>& value) {
    return value ? Copy(*value) : nb::none();
  }
  template <typename Value>
  nb::object Copy(const Value* value) {
    return value != nullptr ? Copy(*value) : nb::none();
  }
  template <typename Value>
  nb::object Copy(const std::vector<Value>& values) {
    nb::list items;
    for (const Value& value : values) items.append(Copy(value));
    return nb::tuple(items);
  }

  nb::object Copy(const Diagnostic& it) {
    const auto problem =
        Name(it.problem, {"malformed", "inexpressible", "limit", "options", "warning", "internal"});
    return Make("Diagnostic", problem, it.message, it.hint, it.instruction, it.file, it.line);
  }
  nb::object Copy(const Statistics& it) {
    return Make("Statistics", it.read, it.lower, it.analyze, it.legalize, it.lift, it.write,
                it.validate, it.carriers, it.tags, it.views, it.functions_added, it.instructions_in,
                it.instructions_out);
  }

  nb::object Copy(const analysis::Access& it) {
    return Make("Access", it.pointer, it.size, it.reads, it.writes);
  }
  nb::object Copy(const analysis::Instruction& it) {
    return Make("Instruction", it.index, it.opcode, Id(it.result), Id(it.type), it.words,
                it.operands, it.accesses, Id(it.function), Id(it.block), it.file, it.line,
                program_->Text(it));
  }
  nb::object Copy(const analysis::Block& it) {
    return Make("Block", it.id, it.instructions, it.predecessors, it.successors);
  }
  nb::object Copy(const analysis::Function& it) {
    return Make("Function", it.id, it.name, it.parameters, it.blocks);
  }
  nb::object Copy(const analysis::EntryPoint& it) {
    return Make("EntryPoint", it.name, it.model, it.function);
  }
  nb::object Copy(const analysis::Variable& it) {
    return Make("Variable", it.id, it.name, it.storage_class, Id(it.function), it.size,
                it.is_argument, it.alignment);
  }
  nb::object Copy(const analysis::Offsets& it) {
    return Make("Offsets", it.least, it.greatest, it.stride, it.remainder);
  }
  nb::object Copy(const analysis::Pointee& it) {
    return Make("Pointee", program_->FindVariable(it.variable), it.offsets);
  }
  nb::object Copy(const analysis::Pointees& it) {
    return Make("Pointees", it.targets, it.may_be_null, it.may_be_address, it.may_be_anything);
  }
  nb::object Copy(const analysis::Bytes& it) {
    return Make("Bytes", program_->FindVariable(it.variable), it.offsets, it.size);
  }
  nb::object Copy(const analysis::Footprint& it) { return Make("Footprint", it.reads, it.writes); }
  nb::object Copy(const analysis::Layout::Member& it) {
    return Make("Member", it.name, it.offset, it.layout);
  }
  // Layouts share their parts, and a copy that did not could be exponentially larger.
  nb::object Copy(const analysis::Layout& it) {
    nb::object& copy = layouts_[&it];
    if (!copy.is_valid()) {
      const auto kind =
          Name(it.kind, {"scalar", "pointer", "handle", "vector", "matrix", "array", "struct"});
      copy = Make("Layout", kind, it.name, it.size, it.members, it.element, it.stride, it.count);
    }
    return copy;
  }

  nb::object Copy(const TracedTarget& it) {
    return Make("TracedTarget",
                Name(it.kind, {"variable", "address", "null", "unknown", "function"}), Id(it.id),
                it.name, it.min_offset, it.max_offset, it.stride, it.count, it.buffer, it.aliases);
  }
  nb::object Copy(const TracedPointer& it) {
    return Make("TracedPointer", it.id, it.name, it.function, it.file, it.line, it.targets);
  }
  nb::object Copy(const Trace& it) {
    return Make("Trace", it.entry_point, it.is_complete, it.pointers, TraceJson(it));
  }
  nb::object Copy(RunStatus status) {
    return Copy(Name(status, {"finished", "refused", "undefined", "unsupported", "limit"}));
  }
  nb::object Copy(const ModelScore& it) {
    return Make("ModelScore", it.model, it.soundness(), it.precision(), it.exactness(), it.modules,
                it.pointers, it.exact, it.observed, it.missed, it.predicted, it.legalized,
                it.fell_back, it.tags, it.analyze_seconds);
  }
  nb::object Copy(const Evaluation& it) {
    return Make("Evaluation", it.runs, it.finished_runs, it.scores, it.diagnostics);
  }

 private:
  static nb::object Checked(PyObject* made) {
    if (made == nullptr) nb::raise_python_error();
    return nb::steal(made);
  }
  static nb::object Pack(std::initializer_list<nb::object> values) {
    nb::list items;
    for (const nb::object& value : values) items.append(value);
    return nb::tuple(items);
  }
  static std::optional<analysis::Id> Id(analysis::Id id) {
    return id != 0 ? std::optional(id) : std::nullopt;
  }
  // `names` are in the order of the enumerators.
  template <typename Enum>
  static std::string_view Name(Enum value, const std::vector<std::string_view>& names) {
    return names.at(static_cast<size_t>(value));
  }

  template <typename... Fields>
  nb::object Make(const char* name, const Fields&... fields) {
    return Checked(PyObject_CallObject(nb::getattr(package_, name).ptr(), Tuple(fields...).ptr()));
  }

  nb::module_ package_ = nb::module_::import_("qptr");
  const analysis::Program* program_;
  std::map<const analysis::Layout*, nb::object> layouts_;
};

}  // namespace qptr::python

#endif  // QPTR_PYTHON_OBJECTS_H_
