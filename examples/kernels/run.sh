#!/usr/bin/env bash
# Compiles a kernel with the pinned clang, converts it, and runs it on lavapipe.
#
#   ./bazelw run //examples/kernels:run -- SOURCE [-O0] [QPTR_FLAGS] LAUNCH
#
# SOURCE is C, C++, OpenCL C or a Kernel module. docs/host.md says how to write a launch.
set -euo pipefail

if [[ $# -lt 2 ]]; then
  echo "usage: run SOURCE [-O0] [QPTR_FLAGS] KERNEL [ARGUMENTS]" >&2
  exit 2
fi
runfiles="$PWD"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "${BUILD_WORKING_DIRECTORY:-.}"

source="$1"
shift
level=-O2
if [[ $1 == -O? ]]; then
  level="$1"
  shift
fi
flags=(--target-env=vulkan1.2)
while [[ ${1:-} == --* ]]; do
  flags+=("$1")
  shift
done

kernel="$scratch/kernel.spv"
clang=("$runfiles/$CLANG")
# Traps are reported with their lines, which clang alone leaves out.
if [[ "${flags[*]}" == *--trap-buffer* ]]; then
  python="$(dirname "$(realpath "$runfiles/$CLANG")")/python"
  clang=(env CLANG="$runfiles/$CLANG" "$python" -B "$runfiles/$CLANG_LINES")
fi
clang+=(--no-default-config -nostdlibinc "$level" -c "$source" -o "$kernel")
case "$source" in
  *.cl) "${clang[@]}" --target=spirv64 ;;
  *.c | *.cc | *.cpp) "${clang[@]}" --target=spirv64-intel ;;
  *) kernel="$source" ;;
esac
"$runfiles/$QPTR" legalize "$kernel" -o "$scratch/shader.spv" "${flags[@]}" \
  --reflection="$scratch/shader.json"
VK_DRIVER_FILES="${VK_DRIVER_FILES:-$runfiles/$LAVAPIPE}" \
  "$runfiles/$RUN_KERNEL" "$scratch/shader.spv" --reflection="$scratch/shader.json" "$@"
