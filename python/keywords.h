// Reads Python's keyword options. They are named as the command's flags, in qptr/_options.py.

#ifndef QPTR_PYTHON_KEYWORDS_H_
#define QPTR_PYTHON_KEYWORDS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/execution.h"
#include "api/models.h"
#include "api/qptr.h"
#include "nanobind/nanobind.h"
#include "nanobind/stl/string.h"

namespace qptr::python {

namespace nb = nanobind;

// The value of one option. Reading it as what it is not throws TypeError or ValueError.
class Keyword {
 public:
  Keyword(const char* name, nb::object value) : name_(name), value_(std::move(value)) {}

  // Each of these leaves its argument alone if the value is None.
  template <typename Value>
  void Read(Value& value) const {
    if (!value_.is_none()) Convert(value);
  }
  // `names` are in the order of the enumerators.
  template <typename Enum>
  void Choose(Enum& value, const std::vector<std::string_view>& names) const {
    if (!value_.is_none()) value = static_cast<Enum>(IndexIn(names));
  }

 private:
  std::string Complaint(const std::string& wanted) const {
    return name_ + (" takes " + wanted) + ", not " + nb::repr(value_).c_str();
  }

  size_t IndexIn(const std::vector<std::string_view>& names) const {
    std::string name, all;
    Convert(name);
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) return found - names.begin();
    for (const std::string_view known : names) all.append(all.empty() ? "" : ", ").append(known);
    throw nb::value_error(Complaint("one of " + all).c_str());
  }

  std::vector<Keyword> Items() const {
    if (nb::isinstance<nb::str>(value_) || !nb::isinstance<nb::iterable>(value_)) {
      throw nb::type_error(Complaint("a sequence").c_str());
    }
    std::vector<Keyword> items;
    for (const nb::handle item : value_) items.emplace_back(name_, nb::borrow(item));
    return items;
  }

  void Convert(bool& value) const {
    if (!nb::try_cast(value_, value)) throw nb::type_error(Complaint("True or False").c_str());
  }
  void Convert(uint32_t& value) const {
    if (PyIndex_Check(value_.ptr()) == 0) throw nb::type_error(Complaint("an integer").c_str());
    if (!nb::try_cast(value_, value)) {
      throw nb::value_error(Complaint("an integer from 0 to 4294967295").c_str());
    }
  }
  void Convert(std::string& value) const {
    if (!nb::try_cast(value_, value)) throw nb::type_error(Complaint("a string").c_str());
  }
  void Convert(ProvenanceModel& value) const {
    std::vector<std::string_view> names;
    names.reserve(kProvenanceModels.size());
    for (const NamedProvenanceModel& known : kProvenanceModels) names.push_back(known.name);
    value = kProvenanceModels[IndexIn(names)].model;
  }
  void Convert(Descriptor& value) const {
    std::vector<uint32_t> numbers;
    Convert(numbers);
    if (numbers.size() != 2) throw nb::value_error(Complaint("a set and a binding").c_str());
    value = {numbers[0], numbers[1]};
  }
  void Convert(std::array<uint32_t, 3>& value) const {
    std::vector<uint32_t> numbers;
    Convert(numbers);
    if (numbers.size() != 3) throw nb::value_error(Complaint("three numbers").c_str());
    std::ranges::copy(numbers, value.begin());
  }
  void Convert(std::map<uint32_t, std::string>& values) const {
    if (!nb::isinstance<nb::mapping>(value_)) throw nb::type_error(Complaint("a mapping").c_str());
    for (const nb::handle key : value_) {
      uint32_t id = 0;
      Keyword(name_, nb::borrow(key)).Convert(id);
      const nb::object value = value_[key];
      // Python capitalizes its booleans.
      Keyword(name_, nb::str(nb::handle(value)).attr("lower")()).Convert(values[id]);
    }
  }
  template <typename Value>
  void Convert(std::optional<Value>& value) const {
    Convert(value.emplace());
  }
  template <typename Value>
  void Convert(std::vector<Value>& values) const {
    for (const Keyword& item : Items()) item.Convert(values.emplace_back());
  }

  const char* name_;
  nb::object value_;
};

// The options of any call. The package has checked the names.
struct Settings {
  explicit Settings(const nb::dict& keywords) {
    const auto get = [&](const char* name) { return Keyword(name, keywords.attr("get")(name)); };

    get("pointer_size").Read(options.model.pointer_size);
    get("bool_size").Read(options.model.bool_size);
    get("default_layout").Choose(options.model.default_layout, {"c", "std430", "std140"});
    get("provenance").Read(options.provenance);

    get("max_input_bytes").Read(options.limits.input_bytes);
    get("max_ids").Read(options.limits.ids);
    get("max_type_depth").Read(options.limits.type_depth);
    get("max_call_depth").Read(options.limits.call_depth);
    get("max_growth").Read(options.limits.growth);
    get("max_validated_call_depth").Read(options.limits.validated_call_depth);
    get("max_validation_work").Read(options.limits.validation_work);

    get("target_env").Read(options.target.environment);
    get("relax_block_layout").Read(options.target.relax_block_layout);
    get("uniform_buffer_standard_layout").Read(options.target.uniform_buffer_standard_layout);
    get("scalar_block_layout").Read(options.target.scalar_block_layout);
    get("workgroup_scalar_block_layout").Read(options.target.workgroup_scalar_block_layout);
    get("skip_block_layout").Read(options.target.skip_block_layout);

    options.statistics = true;
    get("interface").Choose(options.interface, {"keep", "recover"});
    get("pointers").Choose(options.pointers, {"typed", "untyped"});
    get("arguments").Choose(options.arguments, {"bindings", "addresses"});
    get("checks").Choose(options.checks, {"none", "bounds"});
    get("validate").Read(options.validate);
    get("local_size").Read(options.local_size);
    get("allow_capabilities").Read(options.allowed_capabilities);
    get("strip_reflection").Read(options.strip_reflection);
    get("stack_size").Read(options.stack_size);
    get("trap_buffer").Read(options.trap_buffer);

    get("models").Read(evaluation.models);
    get("trials").Read(evaluation.trials);
    // An evaluation has defaults of its own.
    for (RunOptions* each : {&run, &evaluation.run}) {
      each->local_size = options.local_size;
      get("entry_point").Read(each->entry_point);
      get("groups").Read(each->groups);
      get("spec").Read(each->constants);
      get("turn").Read(each->turn);
      get("max_steps").Read(each->max_steps);
      get("max_memory").Read(each->max_memory);
    }
    get("trace_pointers").Read(run.trace_pointers);
  }

  Options options;
  RunOptions run;
  EvaluationOptions evaluation;
};

}  // namespace qptr::python

#endif  // QPTR_PYTHON_KEYWORDS_H_
