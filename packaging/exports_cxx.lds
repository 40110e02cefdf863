{
  global:
    extern "C++" {
      qptr::Legalize*;
      "qptr::Version()";
    };
  local: *;
};
