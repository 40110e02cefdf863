// Finds what the input calls the bytes of a field that was recovered. Internal.

#ifndef QPTR_REPORT_DECLARED_NAMES_H_
#define QPTR_REPORT_DECLARED_NAMES_H_

#include <cstdint>
#include <string>

#include "qptr/shape.h"
#include "report/source.h"

namespace qptr::report {

// A part of the type that the input gives some memory.
struct Declared {
  const ir::Shape* shape = nullptr;  // Null if the input says nothing.
  ir::Id type = 0;                   // The input's, in which pointers still have pointees.
  int64_t start = 0;
  std::string path;  // From the part around it, such as "lights_2.color". Empty if it has no names.
};

// The whole of a struct type of the input, or of an array type.
Declared DeclaredAs(const Source& source, ir::Shapes& shapes, ir::Id type);

// The whole of a variable of the input, of one buffer of an array of them, or of the buffer that a
// kernel's pointer parameter has become.
Declared DeclaredVariable(const Source& source, ir::Shapes& shapes, ir::Id id,
                          bool is_descriptor_array);

// The innermost part of `outer` that a field of this shape and offset stands for.
Declared FindDeclared(const Source& source, const Declared& outer, const ir::Shape& shape,
                      int64_t offset);

}  // namespace qptr::report

#endif  // QPTR_REPORT_DECLARED_NAMES_H_
