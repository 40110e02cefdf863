// Each kind of argument. No string is left in memory, and a float needs no double.
// builds: O0 O2 32
// launch: show i32:-5 f32:1.5 status=i32[]:7
// prints: ^plain 100%\n-5 4294967291 0x00ff A -5000000000\n1\.50 1\.500e\+00\n
// prints: \n\[  one\] \[\]\n-5,1,2 1,fb 0\.5,1\.5,2\.5,3\.5 -5,-5,-5,-5,-5,-5,-5,-5 1,-5,3\n
// prints: \nnegative less\n$
// expect: status 0
// lacks: Float64
// lacks: ProgramScope|ConstantData|Private

kernel void show(int n, float x, global int* status) {
  *status = printf("plain 100%%\n");
  printf("%d %u %#06x %c %ld\n", n, n, 255, 'A', n * 1000000000L);
  printf("%.2f %.3e\n", x, x);
  printf("[%5s] [%s]\n", "one", "");
  printf("%v3hld %v2hhx %.1v4hlf %v8ld %v3hd\n", (int3)(n, 1, 2), (uchar2)(1, n),
         x + (float4)(-1, 0, 1, 2), (long8)(n), (short3)(1, n, 3));
  if (n < 0) {
    printf("negative %s\n", n < -9 ? "much less" : "less");
  } else {
    printf("positive %s\n", "more");
  }
}
