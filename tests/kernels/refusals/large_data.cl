// builds: O2
// clang: -cl-std=CL2.0
// refuse: 1600\d\d bytes(.|\n)*--strip-reflection and --reflection

global uint words[40000];

kernel void count(global uint* at) { *at = words[*at]++; }
