// The extension qptr._core: the least that the package needs of C++. qptr/_core.pyi declares it.
//
// It is compiled once for each ABI, so what can be said in Python is said there.

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/analysis.h"
#include "api/dataflow.h"
#include "api/execution.h"
#include "api/models.h"
#include "api/qptr.h"
#include "nanobind/nanobind.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "python/keywords.h"
#include "python/objects.h"
#include "python/solvers.h"

namespace qptr::python {
namespace {

using analysis::Id;
using analysis::Program;

// Bytes never change, so they can be read without the interpreter's lock.
std::string_view View(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <typename Item>
nb::bytes BytesOf(const std::vector<Item>& items) {
  return nb::bytes(items.data(), items.size() * sizeof(Item));
}

// Lets other Python threads run meanwhile.
auto Unlocked(const auto& work) {
  const nb::gil_scoped_release release;
  return work();
}

nb::object Models() {
  std::vector<std::string_view> names;
  names.reserve(kProvenanceModels.size());
  for (const NamedProvenanceModel& known : kProvenanceModels) names.push_back(known.name);
  return Copier().Copy(names);
}

nb::object LegalizeModule(const nb::bytes& module, const Settings& settings) {
  const std::string_view bytes = View(module);
  const Result result = Unlocked([&] { return LegalizeBytes(bytes, settings.options); });
  return Copier().Tuple(BytesOf(result.words), result.diagnostics, result.environment,
                        result.statistics, ReflectionJson(result.reflection));
}

std::optional<std::string> ReflectModule(const nb::bytes& module) {
  if (module.size() == 0 || module.size() % sizeof(uint32_t) != 0) return std::nullopt;
  std::vector<uint32_t> words(module.size() / sizeof(uint32_t));
  std::memcpy(words.data(), module.data(), module.size());
  const std::optional<Reflection> reflection = Unlocked([&] { return Reflect(words); });
  return reflection ? std::optional(ReflectionJson(*reflection)) : std::nullopt;
}

Program AnalyzeModule(const nb::bytes& module, const Settings& settings) {
  const std::string_view bytes = View(module);
  return Unlocked([&] { return analysis::AnalyzeBytes(bytes, settings.options); });
}

nb::object RunModule(const nb::bytes& module, const nb::bytes& inputs, const Settings& settings) {
  const std::string_view bytes = View(module), text = View(inputs);
  const RunResult result =
      Unlocked([&] { return Run(bytes, text, settings.run, settings.options); });
  nb::list buffers;
  for (const std::vector<uint8_t>& buffer : result.buffers) buffers.append(BytesOf(buffer));
  return Copier().Tuple(result.status, result.diagnostics, result.blames_inputs, result.outputs,
                        buffers, result.trace);
}

nb::object EvaluateModule(const nb::bytes& module, const nb::list& inputs,
                          const Settings& settings) {
  const std::string_view bytes = View(module);
  std::vector<std::string> texts;
  for (const nb::handle text : inputs) texts.emplace_back(View(nb::cast<nb::bytes>(text)));
  const Evaluation evaluation =
      Unlocked([&] { return Evaluate(bytes, texts, settings.evaluation, settings.options); });
  return Copier().Tuple(evaluation.is_read, evaluation);
}

std::vector<ModelScore> ReadScores(nb::handle objects) {
  std::vector<ModelScore> scores;
  for (const nb::handle object : objects) {
    const auto count = [&](const char* name) { return nb::cast<uint64_t>(object.attr(name)); };
    scores.push_back({.model = nb::cast<std::string>(object.attr("model")),
                      .modules = count("modules"),
                      .pointers = count("pointers"),
                      .exact = count("exact"),
                      .observed = count("observed"),
                      .missed = count("missed"),
                      .predicted = count("predicted"),
                      .legalized = count("legalized"),
                      .fell_back = count("fell_back"),
                      .tags = count("tags"),
                      .analyze_seconds = nb::cast<double>(object.attr("analyze_seconds"))});
  }
  return scores;
}

std::vector<Evaluation> ReadEvaluations(nb::handle objects) {
  std::vector<Evaluation> evaluations;
  for (const nb::handle object : objects) {
    evaluations.push_back({.is_read = true,
                           .runs = nb::cast<uint32_t>(object.attr("runs")),
                           .finished_runs = nb::cast<uint32_t>(object.attr("finished_runs")),
                           .scores = ReadScores(object.attr("scores"))});
  }
  return evaluations;
}

nb::object Total(nb::handle evaluations) {
  return Copier().Copy(TotalScores(ReadEvaluations(evaluations)));
}

std::string TableOfModules(const nb::dict& evaluations) {
  std::vector<std::string> names;
  for (const nb::handle name : evaluations.keys()) names.push_back(nb::cast<std::string>(name));
  return ModulesCsv(names, ReadEvaluations(evaluations.values()));
}

// A method of Program as a function whose answer is copied.
template <auto kMethod, typename... Arguments>
nb::object Ask(const Program& program, Arguments... arguments) {
  return Copier(&program).Copy((program.*kMethod)(arguments...));
}

void DefineProgram(nb::module_& module) {
  using analysis::Size;
  nb::class_<Program>(module, "Program")
      .def("ok", Ask<&Program::ok>)
      .def("diagnostics", Ask<&Program::diagnostics>)
      .def("globals", Ask<&Program::globals>)
      .def("functions", Ask<&Program::functions>)
      .def("entry_points", Ask<&Program::entry_points>)
      .def("variables", Ask<&Program::variables>)
      .def("pointers", Ask<&Program::pointers>)
      .def("definition", Ask<&Program::Definition, Id>)
      .def("is_pointer", Ask<&Program::IsPointer, Id>)
      .def("constant", Ask<&Program::Constant, Id>)
      .def("name", Ask<&Program::Name, Id>)
      .def("find", Ask<&Program::Find, const std::string&>)
      .def("points_to", Ask<&Program::PointsTo, Id>)
      .def("size_of", Ask<&Program::SizeOf, Id>)
      .def("storage_classes", Ask<&Program::StorageClasses, Id>)
      .def("alignment", Ask<&Program::Alignment, Id>)
      .def("declared_layout", Ask<&Program::DeclaredLayout, Id>)
      .def("recovered_layout", Ask<&Program::RecoveredLayout, Id>)
      .def("footprint", Ask<&Program::FootprintOf, Id>)
      .def("may_alias", nb::overload_cast<Id, Id>(&Program::MayAlias, nb::const_))
      .def("may_overlap", nb::overload_cast<Id, Size, Id, Size>(&Program::MayAlias, nb::const_),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none())
      .def("solve_sparse", SolveSparse)
      .def("solve_dense", SolveDense, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg());
}

void Define(nb::module_& module) {
  // What a program still holds when it exits is no leak of ours.
  nb::set_leak_warnings(false);
  nb::class_<Settings>(module, "Settings")
      .def(nb::init<const nb::dict&>())
      .def("max_input_bytes", [](const Settings& it) { return it.options.limits.input_bytes; });
  DefineProgram(module);
  module.attr("DEFAULT_STEPS") = analysis::kDefaultSteps;
  module.def("version", Version)
      .def("models", Models)
      .def("legalize", LegalizeModule)
      .def("reflect", ReflectModule)
      .def("analyze", AnalyzeModule)
      .def("run", RunModule)
      .def("evaluate", EvaluateModule)
      .def("total_scores", Total)
      .def("modules_csv", TableOfModules)
      .def("scores_csv", [](nb::handle scores) { return ScoresCsv(ReadScores(scores)); })
      .def("scores_svg", [](nb::handle scores) { return ScoresSvg(ReadScores(scores)); });
}

}  // namespace
}  // namespace qptr::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter.
NB_MODULE(_core, module) { qptr::python::Define(module); }
