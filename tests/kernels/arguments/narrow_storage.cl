// With the device's leave, a byte is stored as a byte.
// builds: O2
// flags: --allow-capabilities=StorageBuffer8BitAccess
// launch: bump --global=5 --local=5 bytes=u8[]:1,2,3,4,255
// expect: bytes 2 3 4 5 0
// lacks: OpAtomic

kernel void bump(global uchar* bytes) { ++bytes[get_global_id(0)]; }
