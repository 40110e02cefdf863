// Runs shaders and kernels on the interpreter, and holds the queries' answers against what happens.

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "api/analysis.h"
#include "api/pipeline.h"
#include "gtest/gtest.h"
#include "interpret/interpreter.h"
#include "interpret/specialize.h"
#include "kernel/editing.h"
#include "qptr/shape.h"
#include "tests/driver.h"
#include "tests/kernels/kernel_file.h"
#include "tests/support/case.h"
#include "tests/support/files.h"
#include "tests/support/interpreted.h"
#include "tests/support/is_ok.h"
#include "tests/support/words.h"

namespace qptr::test {
namespace {

using analysis::Id;
using analysis::Program;
using interpret::Sighting;

using enum ProvenanceModel::Flow;
constexpr ProvenanceModel kModels[] = {
    {kInclusion, true}, {kCallSites, true}, {kUnification, false}};

// One run, and what it has shown.
class Witness {
 public:
  // `names` has the variables or arguments that stand for each of the job's buffers.
  Witness(const ir::Module& lowered, interpret::Job job, std::vector<std::set<Id>> names)
      : before_(job), after_(std::move(job)), names_(std::move(names)) {
    const auto watch = [&](const Sighting& seen) {
      const size_t buffer = seen.buffer != nullptr ? seen.buffer - after_.buffers.data() : kNone;
      const bool leads_to_memory =
          seen.is_address ? buffer != kNone
                          : seen.variable != 0 && lowered.Def(seen.variable).op != ir::Op::Function;
      if (leads_to_memory)
        places_[{seen.is_address ? 0 : seen.variable, buffer, seen.offset}].insert(seen.value);
    };
    interpret::Run(lowered, {.steps = 200'000, .watch = watch}, after_);
  }

  size_t places() const { return places_.size(); }

  void Check(const Program& program, Id function) const {
    std::set<std::pair<Id, Id>> pairs;
    for (const auto& [place, pointers] : places_) {
      for (const Id pointer : pointers) {
        if (!program.IsPointer(pointer)) continue;  // Lowering made it.
        CheckPointer(program, pointer, place);
        for (const Id other : pointers) pairs.emplace(pointer, other);
      }
    }
    for (const auto& [a, b] : pairs)
      EXPECT_TRUE(program.MayAlias(a, 1, b, 1)) << program.Name(a) << ", " << program.Name(b);
    CheckWrites(program.FootprintOf(function).writes);
  }

 private:
  using Place = std::tuple<Id, size_t, int64_t>;  // A variable or a buffer, and an offset.
  static constexpr size_t kNone = SIZE_MAX;

  void CheckPointer(const Program& program, Id pointer, const Place& place) const {
    const auto variable = std::get<0>(place);
    const auto buffer = std::get<1>(place);
    const auto offset = std::get<2>(place);
    const analysis::Pointees pointees = program.PointsTo(pointer);
    if (variable == 0 && pointees.may_be_address) return;
    const bool is_allowed = std::ranges::any_of(pointees.targets, [&](const analysis::Pointee& to) {
      return (variable != 0 ? to.variable == variable : names_[buffer].contains(to.variable)) &&
             to.offsets.Contains(offset);
    });
    EXPECT_TRUE(is_allowed) << program.Name(pointer) << " was in " << program.Name(variable)
                            << " at " << offset;
    EXPECT_EQ(offset % program.Alignment(pointer), 0) << program.Name(pointer);
  }

  void CheckWrites(const std::vector<analysis::Bytes>& writes) const {
    for (size_t buffer = 0; buffer < names_.size(); ++buffer) {
      const std::vector<uint8_t>& bytes = after_.buffers[buffer].bytes;
      for (int64_t at = 0; at < std::ssize(bytes); ++at) {
        if (bytes[at] == before_.buffers[buffer].bytes[at]) continue;
        const auto covers = [&](const analysis::Bytes& write) {
          if (write.variable != 0 && !names_[buffer].contains(write.variable)) return false;
          for (int64_t back = 0; write.size && std::cmp_less(back, *write.size); ++back) {
            if (write.offsets.Contains(at - back)) return true;
          }
          return !write.size;
        };
        ASSERT_TRUE(std::ranges::any_of(writes, covers)) << "buffer " << buffer << " at " << at;
      }
    }
  }

  const interpret::Job before_;
  interpret::Job after_;
  const std::vector<std::set<Id>> names_;
  std::map<Place, std::set<Id>> places_;
};

std::vector<Program> AnalyzeUnderModels(std::string_view module, Options options) {
  std::vector<Program> programs;
  for (const ProvenanceModel& model : kModels) {
    options.provenance = model;
    programs.push_back(analysis::AnalyzeBytes(module, options));
    EXPECT_EQ(Describe(programs.back().diagnostics()), "");
  }
  // No question may fail, whatever its answer.
  for (const analysis::Variable& variable : programs.front().variables()) {
    EXPECT_FALSE(programs.front().StorageClasses(variable.id).empty() && !variable.is_argument);
    const analysis::Layout* layout = programs.front().RecoveredLayout(variable.id);
    EXPECT_TRUE(layout == nullptr || layout->kind == analysis::Layout::Kind::kStruct);
  }
  return programs;
}

class ShaderTest : public testing::TestWithParam<std::filesystem::path> {};

TEST_P(ShaderTest, AnswersHold) {
  const absl::StatusOr<Case> loaded = Case::Load(GetParam());
  ASSERT_TRUE(IsOk(loaded));
  if (!loaded->IsRun() || !loaded->refuse.empty() || !loaded->unless.empty()) return;
  const absl::StatusOr<Words> words = loaded->Compile();
  const absl::StatusOr<Options> options = ParseFlags(loaded->flags);
  const absl::StatusOr<interpret::Job> job = ToInterpreter(loaded->job);
  ASSERT_TRUE(words.ok() && options.ok() && job.ok());
  Pipeline pipeline(*options);
  ASSERT_TRUE(pipeline.Load(*words) &&
              interpret::Specialize(pipeline.module(), loaded->specialization).empty() &&
              pipeline.Lower());

  const std::vector<Program> programs = AnalyzeUnderModels(BytesOf(*words), *options);
  std::vector<std::set<Id>> names;
  for (const interpret::Buffer& buffer : job->buffers) {
    std::set<Id>& ids = names.emplace_back();
    for (const analysis::Variable& variable : programs.front().variables()) {
      if (pipeline.module().Has(variable.id, ir::Decoration::Binding) &&
          buffer.binding == interpret::Binding::Of(pipeline.module(), variable.id))
        ids.insert(variable.id);
    }
  }
  const Witness witness(pipeline.module(), *job, names);
  EXPECT_GT(witness.places(), 0);
  const Id function = interpret::FindEntryPoint(pipeline.module(), "").value().entry_point();
  for (const Program& program : programs) witness.Check(program, function);
}

INSTANTIATE_TEST_SUITE_P(All, ShaderTest, testing::ValuesIn(ListDataFiles("tests/cases").value()),
                         [](const auto& test) { return TestName(test.param); });

// Gives each number the value 3, and each pointer a buffer of small numbers: its own, or with
// `shares` the same one, unless it is restricted.
Witness Launch(const ir::Module& lowered, const Program& program, const analysis::EntryPoint& entry,
               bool shares) {
  constexpr size_t kBytes = 1024;
  interpret::Job job{.address_size = lowered.model.pointer_size,
                     .launch = interpret::Launch(),
                     .entry_point = entry.name};
  ir::Shapes shapes(lowered);
  std::vector<std::set<Id>> names;
  std::optional<size_t> shared;
  for (const Id parameter : program.FindFunction(entry.function)->parameters) {
    interpret::Argument& argument = job.launch->arguments.emplace_back();
    const analysis::Variable* variable = program.FindVariable(parameter);
    if (variable == nullptr || variable->size) {
      argument.value.bytes.resize(variable != nullptr ? variable->size.value_or(0)
                                                      : shapes.Of(lowered.TypeOf(parameter)).size);
      argument.value.Write(0, 1, 3);
      continue;
    }
    if (variable->storage_class == "Workgroup") {
      argument = {.kind = interpret::Argument::kLocal, .local_bytes = kBytes};
      continue;
    }
    const bool may_share =
        shares && !ir::HasAttribute(lowered, parameter, spv::FunctionParameterAttribute::NoAlias);
    argument = {.kind = interpret::Argument::kBuffer,
                .buffer = may_share ? shared.value_or(names.size()) : names.size()};
    if (may_share) shared = argument.buffer;
    if (argument.buffer == names.size()) {
      interpret::Buffer& buffer = job.Add(variable->name, kBytes);
      for (size_t at = 0; at < kBytes; at += 4) buffer.Write(at, 4, at / 4 % 3);
      names.emplace_back();
    }
    names[argument.buffer].insert(parameter);
  }
  return {lowered, std::move(job), std::move(names)};
}

class KernelTest : public testing::TestWithParam<std::filesystem::path> {};

TEST_P(KernelTest, AnswersHold) {
  const absl::StatusOr<KernelFile> file = ReadKernelFile(GetParam());
  ASSERT_TRUE(IsOk(file));
  size_t places = 0;
  for (const std::string& build : file->builds) {
    SCOPED_TRACE(build);
    const absl::StatusOr<std::string> module = Compile(*file, build);
    ASSERT_TRUE(IsOk(module));
    Pipeline pipeline({});
    ASSERT_TRUE(pipeline.LoadBytes(*module) && pipeline.Lower());
    const std::vector<Program> programs = AnalyzeUnderModels(*module, {});
    for (const analysis::EntryPoint& entry : programs.front().entry_points()) {
      for (const bool shares : {false, true}) {
        const Witness witness = Launch(pipeline.module(), programs.front(), entry, shares);
        places += witness.places();
        for (const Program& program : programs) witness.Check(program, entry.function);
      }
    }
  }
  EXPECT_GT(places, 0);
}

std::vector<std::filesystem::path> Kernels() {
  std::vector<std::filesystem::path> paths;
  for (const char* folder : {"arguments", "calls", "memory"}) {
    const auto files = ListDataFiles(std::string("tests/kernels/") + folder).value();
    paths.insert(paths.end(), files.begin(), files.end());
  }
  return paths;
}

INSTANTIATE_TEST_SUITE_P(All, KernelTest, testing::ValuesIn(Kernels()),
                         [](const auto& test) { return TestName(test.param); });

}  // namespace
}  // namespace qptr::test
