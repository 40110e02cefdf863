{
  global: qptr_*;
  local: *;
};
