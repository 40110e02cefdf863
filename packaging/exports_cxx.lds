{
  global:
    extern "C++" {
      qptr::Legalize*;
      qptr::Reflect*;
      qptr::analysis::Analyze*;
      qptr::analysis::Program::*;
      qptr::analysis::erased::Solve*;
      "qptr::Version()";
    };
  local: *;
};
