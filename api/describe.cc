#include "api/describe.h"

#include <optional>
#include <utility>

#include "io/reflection.h"
#include "simplify/trap_table.h"

namespace qptr {

Reflection DescribeModule(const ir::Module& module) {
  Reflection reflection = ReadReflection(module);
  if (std::optional<ir::TrapTable> table = ir::ReadTrapTable(module)) {
    reflection.trap_buffer = {table->buffer.set, table->buffer.binding};
    for (ir::TrapSite& site : table->sites) {
      reflection.traps.push_back(
          {site.code, std::move(site.message), std::move(site.file), site.line});
    }
  }
  return reflection;
}

}  // namespace qptr
