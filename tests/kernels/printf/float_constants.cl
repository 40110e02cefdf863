// The compiler has promoted these to doubles, which the device need not have.
// launch: show f32:2.25
// prints: ^1.50 0.00 2.25 0.100000001\n$
// lacks: Float64

kernel void show(float x) { printf("%.2f %.2f %.2f %.9f\n", 1.5f, 0.0f, x, 0.1f); }
