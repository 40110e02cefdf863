{
  global:
    extern "C++" {
      qptr::Legalize*;
      qptr::Reflect*;
      "qptr::Version()";
    };
  local: *;
};
