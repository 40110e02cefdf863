// 262,143 words hold 7,943 records of 33. The rest fail, and write nothing that is read as text.
// builds: O2
// clang: -Wno-format-extra-args
// modes: bindings
// launch: flood --global=8192 --local=64 failures=i32[1]
// expect: failures 249
// prints: ^(?:7\n){1000}
// prints: 7\n\(the printf buffer is full\)\n$

kernel void flood(global int* failures) {
  if (printf("%d\n", 7, (int8)(1), (int8)(2), (int8)(3), (int4)(4), (int3)(5)) != 0)
    atomic_add(failures, 1);
}
