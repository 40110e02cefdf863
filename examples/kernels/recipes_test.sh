#!/usr/bin/env bash
# Runs the kernels of README.md, docs/recipes.md and docs/checks.md as they do, and the host's command line.
set -euo pipefail

here=examples/kernels
failures=0

# expect CODE TEXT ARGUMENTS: run.sh exits with the code, and prints the text among its lines.
expect() {
  local code=0 output
  output="$("$here/run.sh" "${@:3}" 2>&1)" || code=$?
  if [[ $code != "$1" || $output != *"$2"* ]]; then
    echo "${*:3}: expected $1 and '$2', but got $code and '$output'"
    failures=$((failures + 1))
  fi
}

sort=("$here/list.c" sort 'numbers=i32[]:5,-3,8,1,4')
expect 0 "numbers: -3 1 4 5 8" "${sort[@]}" i32:5
expect 0 "sides: 1 9 5 3 2 2" "$here/shapes.cc" turn 'sides=i32[]:1,9,3,5,2,2' i32:3
for mode in bindings addresses; do
  expect 0 "totals: 2 4 1 1" "$here/histogram.cl" --arguments=$mode histogram --global=8 --local=4 \
    'values=u8[]:0,1,1,2,3,5,8,13' 'totals=u32[4]' local:16 u32:4
done

expect 0 "numbers: -3 5 8 1 4" "$here/list.c" --strip-reflection "${sort[@]:1}" i32:1 \
  then sort numbers i32:2
expect 1 "takes 2 arguments, not 1" "${sort[@]}"
expect 1 "argument 1 of sort: it takes a value of 4 bytes" "${sort[@]}" i64:5
expect 1 "'256' is no number of that type" "${sort[@]}" u8:256
expect 1 "must be a multiple of the local size" "${sort[@]}" i32:5 --global=3 --local=2
expect 1 "no kernel 'shuffle'" "$here/list.c" shuffle

cat >"$TEST_TMPDIR/check.c" <<'END'
[[noreturn]] void abort(void);
[[clang::device_kernel]] void check(int number) { if (number < 0) abort(); }
END
check=("$TEST_TMPDIR/check.c" --trap-buffer=2,0 check)
expect 0 "" "${check[@]}" i32:1
expect 1 "check.c:2: trap: abort" "${check[@]}" i32:-1

for level in -O0 -O2; do
  smooth=("$here/smooth.c" "$level" --checks=bounds --trap-buffer=2,0 smooth 'out=i32[5]'
    'in=i32[]:2,4,8,16,32')
  expect 0 "out: 3 6 12 24 0" "${smooth[@]}" i32:4
  expect 1 "smooth.c:5: trap: a load of 4 bytes is outside %in in %smooth" "${smooth[@]}" i32:5
done

# The back end expands both of these itself.
cat >"$TEST_TMPDIR/fill.c" <<'END'
[[clang::device_kernel]] void fill(char* bytes, int set, int moved) {
  __builtin_memset(bytes, 1, set);
  __builtin_memmove(bytes, bytes + 1, moved);
}
END
fill=("$TEST_TMPDIR/fill.c" --checks=bounds --trap-buffer=2,0 fill 'bytes=u8[]:5,6,7,8')
expect 0 "bytes: 1 7 8 8" "${fill[@]}" i32:2 i32:3
expect 1 "fill.c:2: trap: a store of 1 byte is outside" "${fill[@]}" i32:5 i32:0
expect 1 "fill.c:3: trap: a load of 1 byte is outside" "${fill[@]}" i32:0 i32:4

# The README shows the example whole.
if [[ "$(cat README.md)" != *"$(cat "$here/list.c")"* ]]; then
  echo "README.md does not show list.c as it is"
  exit 1
fi
exit $((failures > 0))
