// All that stands behind an analysis::Program.

#ifndef QPTR_QUERY_ANSWERS_H_
#define QPTR_QUERY_ANSWERS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "api/analysis.h"
#include "api/pipeline.h"
#include "qptr/id_map.h"
#include "qptr/text.h"
#include "query/layouts.h"
#include "query/listing.h"
#include "query/names.h"
#include "query/pointer_facts.h"
#include "query/variables.h"

namespace qptr::query {

class Answers {
 public:
  // `load` is called twice, since one copy of the module stays as it was read.
  static analysis::Program Analyze(const Options& options, absl::FunctionRef<bool(Pipeline&)> load);
  static const Answers& Of(const analysis::Program& program) { return *program.answers_; }

  // With no `failure`, the modules are one as it was read and the same lowered.
  Answers(ir::Module input, ir::Module lowered, std::vector<Diagnostic> failure);

  std::vector<ir::Id> Find(std::string_view name) const;
  // The bytes that a pointer stands for, when nobody says.
  analysis::Size SizeOf(ir::Id pointer) const { return sizes_.ValueOr(pointer); }
  std::vector<std::string> StorageClasses(ir::Id pointer) const;
  uint32_t Alignment(ir::Id pointer) const;

  bool ok() const { return ok_; }
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }
  const ir::Printer& printer() const { return printer_; }
  const Names& names() const { return names_; }
  const Listing& listing() const { return listing_; }
  const Variables& variables() const { return variables_; }
  const PointerFacts& facts() const { return facts_; }
  Layouts& layouts() const { return layouts_; }

 private:
  void FindSizes();

  const bool ok_;
  std::vector<Diagnostic> diagnostics_;
  const ir::Module input_;
  ir::Module flat_;  // Lowered, until `facts_` is made.
  const ir::Printer printer_;
  const Names names_;
  Listing listing_;
  Variables variables_;
  const PointerFacts facts_;
  mutable Layouts layouts_;
  ir::IdMap<analysis::Size> sizes_;
};

}  // namespace qptr::query

#endif  // QPTR_QUERY_ANSWERS_H_
