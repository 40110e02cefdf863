// Invocations at different depths would meet at one barrier.
// builds: O0
// flags: --stack-size=1024
// refuse: a barrier is inside the recursion of %Reduce

static void Wait(void) { barrier(CLK_GLOBAL_MEM_FENCE); }

static void Reduce(global int* io, int size) {
  if (size == 1) return;
  if (get_local_id(0) < size / 2) io[get_local_id(0)] += io[get_local_id(0) + size / 2];
  Wait();
  Reduce(io, size / 2);
}

kernel void sum(global int* io) { Reduce(io, get_local_size(0)); }
