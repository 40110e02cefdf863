// Emits a check: a test, and a trap that says what has failed. Internal.

#ifndef QPTR_CHECKS_GUARDS_H_
#define QPTR_CHECKS_GUARDS_H_

#include <string>

#include "checks/allocations.h"
#include "checks/directory.h"
#include "checks/distances.h"
#include "checks/plan.h"
#include "checks/pointer_facts.h"
#include "checks/shadows.h"
#include "checks/web.h"
#include "qptr/builder.h"
#include "qptr/diagnostic.h"
#include "qptr/flow_editor.h"
#include "simplify/trap_table.h"

namespace qptr::ir::checks {

class Guards {
 public:
  Guards(Builder& builder, FlowEditor& editor, const Allocations& allocations,
         const PointerFacts& facts, const Web& web, Distances& distances, Directory& directory,
         Shadows& shadows)
      : builder_(builder),
        module_(builder.module()),
        editor_(editor),
        allocations_(allocations),
        facts_(facts),
        web_(web),
        distances_(distances),
        directory_(directory),
        shadows_(shadows),
        names_(module_) {}

  void Emit(const Check& check, Id function);

 private:
  void GuardIndex(const Check& check);
  void GuardAccess(const Check& check);
  Id LengthOf(const Touch& touch);
  Id IsOutside(Distance offset, Id size, Id bytes);
  Id IsMisaligned(Distance distance, const Touch& touch);
  Id Test(Op op, Id a, Id b) { return builder_.Emit(op, builder_.Bool(), {a, b}); }
  void TrapIf(Id condition, TrapKind kind, const std::string& message);
  std::string NameOfTargets(Id pointer);

  Builder& builder_;
  Module& module_;
  FlowEditor& editor_;
  const Allocations& allocations_;
  const PointerFacts& facts_;
  const Web& web_;
  Distances& distances_;
  Directory& directory_;
  Shadows& shadows_;
  Reporter names_;
  Id function_ = 0;
};

}  // namespace qptr::ir::checks

#endif  // QPTR_CHECKS_GUARDS_H_
