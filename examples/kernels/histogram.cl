// Each workgroup counts in local memory, and then adds its counts to the total.
kernel void histogram(global const uchar* values, global uint* totals, local uint* counts,
                      uint bins) {
  for (uint bin = get_local_id(0); bin < bins; bin += get_local_size(0)) counts[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&counts[values[get_global_id(0)] % bins], 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint bin = get_local_id(0); bin < bins; bin += get_local_size(0)) {
    atomic_add(&totals[bin], counts[bin]);
  }
}
