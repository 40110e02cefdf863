{
  global:
    extern "C++" {
      qptr::Legalize*;
      qptr::Reflect*;
      qptr::analysis::*;
      "qptr::Version()";
    };
  local: *;
};
