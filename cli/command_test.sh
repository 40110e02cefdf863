#!/usr/bin/env bash
# Runs the command as a user does. Each test_* function starts in a folder with list.spvasm.
set -uo pipefail

binary="$(realpath "$1")"
list="$(realpath "$2")"

qptr() { "$binary" "$@"; }

# expect CODE PATTERN COMMAND...: the exit code, and a pattern that standard error has.
expect() {
  local code=0 messages
  { messages="$("${@:3}" 2>&1 >&3)" || code=$?; } 3>&1
  if [[ $code -ne $1 || ! "$messages" =~ $2 ]]; then
    printf '%s\n' "${*:3}: expected exit $1 and /$2/, got exit $code and:" "$messages" >&2
    return 1
  fi
}

files_are() {
  diff <(find "$1" -type f -printf '%P\n' | LC_ALL=C sort) <(printf '%s\n' "${@:2}")
}

test_help_and_version() {
  [[ "$(qptr --help)" =~ legalize.*lower.*lift ]]
  [[ "$(qptr legalize --help)" =~ --target-env ]]
  [[ "$(qptr --version)" =~ ^qptr\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

test_bad_usage() {
  expect 2 'subcommand' qptr
  expect 2 'legalise' qptr legalise
  expect 2 'IN' qptr legalize -o out
  expect 2 '-o OUT' qptr legalize list.spvasm
  expect 2 '-o OUT' qptr legalize list.spvasm -o out --out-dir folder
  expect 2 '--out-dir' qptr legalize list.spvasm list.spvasm -o out
  expect 2 'standard input' qptr legalize - --out-dir folder
  expect 2 'vulkan1.2' qptr legalize list.spvasm -o out --target-env=vulkan9
  expect 2 'keep, recover' qptr legalize list.spvasm -o out --interface=0
  expect 2 '8, 4' qptr legalize list.spvasm -o out --pointer-size=2
  expect 2 '1000' qptr legalize list.spvasm -o out --max-type-depth=1001
  expect 2 'jobs' qptr legalize list.spvasm --out-dir folder -j 0
  expect 2 'frobnicate' qptr lift list.spvasm -o out --frobnicate
  files_are . list.spvasm
}

test_the_list_becomes_a_recursive_struct() {
  expect 0 '^$' qptr legalize list.spvasm -o out --emit=assembly
  grep -q 'OpTypeForwardPointer .* PhysicalStorageBuffer' out
  grep -q 'OpMemberDecorate %List 1 Offset 8' out
  expect 0 '^$' qptr legalize out -o again
}

test_standard_streams() {
  qptr legalize --target-env vulkan1.2 list.spvasm -o expected
  qptr legalize - -o - --target-env=vulkan1.2 <list.spvasm | cmp - expected
  expect 1 '^<stdin>: error: .*empty' qptr legalize - -o - </dev/null
}

test_lower_then_lift() {
  qptr lower list.spvasm -o list.ir
  grep -q 'qptr.load' list.ir
  qptr lift list.ir -o out --emit=assembly
  grep -q OpTypeForwardPointer out
  expect 1 'not the IR text' qptr lift list.spvasm -o out
}

test_paths_are_the_users_under_bazel_run() {
  local here="$PWD"
  mkdir -p qptr.runfiles/qptr
  (cd qptr.runfiles/qptr && BUILD_WORKING_DIRECTORY="$here" qptr legalize list.spvasm -o out)
  BUILD_WORKING_DIRECTORY=/ qptr legalize list.spvasm -o from_a_script
  files_are . from_a_script list.spvasm out
}

test_a_failure_leaves_the_output_as_it_was() {
  echo before >out
  printf '#version 450\nvoid main() {}\n' >shader.comp
  expect 1 '^shader.comp: error: .*GLSL.*hint: compile' qptr legalize shader.comp -o out
  expect 1 '^absent: error: .*No such file' qptr legalize absent -o out
  expect 1 'folder' qptr legalize . -o out
  expect 1 'limit' qptr legalize /dev/zero -o out --max-input-bytes=100000
  [[ "$(cat out)" == before ]]
}

with_no_room() { (ulimit -f 0 && "$@"); }

test_a_failed_write_leaves_no_partial_file() {
  echo before >out
  expect 1 '^out: error: cannot write: File too large' with_no_room qptr legalize list.spvasm -o out
  expect 1 'No space left' qptr legalize list.spvasm -o /dev/full
  expect 1 'No space left' qptr legalize list.spvasm -o - >/dev/full
  expect 1 '^absent/out: error: cannot write' qptr legalize list.spvasm -o absent/out
  expect 1 'folder' qptr legalize list.spvasm -o .
  [[ "$(cat out)" == before ]]
  files_are . list.spvasm out
}

test_an_existing_output_keeps_its_mode_and_symbolic_links() {
  install -m 640 /dev/null out
  ln -s out link
  qptr legalize list.spvasm -o link
  [[ -L link && -s out && "$(stat -c %a out)" == 640 ]]
  ln -s absent dangling
  qptr legalize list.spvasm -o dangling
  [[ -L dangling ]]
  cmp absent out
}

test_a_name_of_standard_output_appends_to_it() {
  echo first >log
  qptr legalize list.spvasm --emit=assembly -o /dev/stdout >>log
  [[ "$(cat log)" =~ ^first.*OpFunctionEnd ]]
}

test_a_diagnostic_starts_with_its_line_and_prints_no_control_characters() {
  sed -e $'s/^OpName %Node/%file = OpString "sum\e[2J.c"\\n&/' \
    -e 's/%new_sum = OpIAdd/OpLine %file 7 0\n%new_sum = OpFAdd/' list.spvasm >wrong
  expect 1 '^sum[[:print:]]+2J.c:7: error: .* %new_sum = OpFAdd %uint %sum %value.*in: wrong.*hint: ' \
    qptr legalize wrong -o out
  qptr legalize wrong -o out --skip-validation
  printf 'OpCapability Shader\nOpNo\ething\n' >wrong
  expect 1 '^wrong:2: error: .*OpNo\\x1bthing' qptr legalize wrong -o out
}

test_inspection() {
  expect 0 'lower .* ms.*carriers +0.*tags +0.*instructions added' \
    qptr legalize list.spvasm -o out --stats
  expect 0 '^; After read.*OpAccessChain.*; After lower.*qptr.load' \
    qptr legalize --print-after lower --print-after=read list.spvasm -o out
}

test_a_batch_goes_on_after_a_failure() {
  mkdir -p in/deep
  qptr legalize list.spvasm -o expected
  cp list.spvasm in/a.spvasm
  cp expected in/a.spv
  cp list.spvasm in/deep/b.comp.spvasm
  touch in/broken.spv in/notes.txt
  expect 1 'in/broken.spv: error: .*4 legalized, 1 failed' \
    qptr legalize in list.spvasm --out-dir out -j 2
  files_are out a.spv a.spvasm.spv deep/b.comp.spv list.spv
  cmp out/deep/b.comp.spv expected
  expect 1 '3 legalized, 1 failed' qptr legalize in// --out-dir slashes/ -j 1
  files_are slashes a.spv a.spvasm.spv deep/b.comp.spv
}

test_a_batch_does_not_wait_for_a_pipe_in_its_folder() {
  mkdir in
  cp list.spvasm in
  mkfifo in/pipe.spv
  expect 1 'in/pipe.spv: error: .*no regular file.*1 legalized, 1 failed' \
    qptr legalize in --out-dir out
  files_are out list.spv
}

test_a_batch_on_many_threads_writes_or_reports_every_output() {
  mkdir -p in out/7.spv
  qptr legalize list.spvasm -o expected
  for number in {1..300}; do cp expected "in/$number.spv"; done
  expect 1 '^out/7.spv: error: cannot write.*299 legalized, 1 failed' \
    qptr legalize in --out-dir out -j 8 --skip-validation
  rmdir out/7.spv
  qptr legalize expected -o out/7.spv
  [[ "$(cksum out/* | cut -d ' ' -f 1 | uniq -c)" =~ ^\ *300\ [0-9]+$ ]]
}

test_a_batch_takes_neither_its_own_outputs_nor_one_name_twice() {
  qptr legalize . --out-dir out
  expect 0 '^1 legalized, 0 failed' qptr legalize . --out-dir out
  cp out/list.spv list.spv
  expect 1 'also that of list.spv.*1 legalized, 1 failed' \
    qptr legalize list.spv out/list.spv --out-dir twice
  mkdir none
  expect 1 'no .spv or .spvasm file' qptr legalize none --out-dir out
}

test_opt_runs_passes_by_name() {
  [[ "$(qptr opt --list-passes)" =~ copies.*flow.*accesses ]]
  expect 2 "no pass 'inline'" qptr opt list.spvasm --passes=copies,inline
  expect 2 '--passes' qptr opt list.spvasm
  qptr lower list.spvasm -o list.qir
  expect 0 'After copies.*After flow' qptr opt list.qir --passes=accesses -o legal.qir \
    --print-after=flow --print-after=copies
  # Lowering again takes out the numbers of the ids.
  cmp <(qptr lift legal.qir -o - | qptr lower - -o -) <(qptr lift list.qir -o - | qptr lower - -o -)
}

test_local_size() {
  grep -v LocalSize list.spvasm >unsized.spvasm
  expect 1 '--local-size=X,Y,Z' qptr legalize unsized.spvasm -o out --target-env=vulkan1.2
  for size in 8 8,4 8,4,2,1 8,0,2 8,-1,2 a,b,c; do
    expect 2 'three numbers' qptr legalize unsized.spvasm -o out --local-size="$size"
  done
  [[ "$(qptr legalize unsized.spvasm -o - --emit=assembly --local-size=8,4,2)" =~ LocalSize\ 8\ 4\ 2 ]]
}

# Prints a kernel that writes to a program-scope array of so many words.
kernel_with_words() {
  cat <<END
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %mark "mark"
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%count = OpConstant %uint $1
%Words = OpTypeArray %uint %count
%Words_ptr = OpTypePointer CrossWorkgroup %Words
%uint_ptr = OpTypePointer CrossWorkgroup %uint
%zeros = OpConstantNull %Words
%words = OpVariable %Words_ptr CrossWorkgroup %zeros
%signature = OpTypeFunction %void %uint
%mark = OpFunction %void None %signature
%index = OpFunctionParameter %uint
%entry = OpLabel
%at = OpAccessChain %uint_ptr %words %index
OpStore %at %index
OpReturn
OpFunctionEnd
END
}

test_reflection() {
  local target=--target-env=vulkan1.2
  kernel_with_words 2 >kernel.spvasm
  qptr legalize kernel.spvasm $target -o whole --reflection=whole.json
  grep -qE '"data": "0{16,}"' whole.json
  grep -q ClspvReflection whole
  qptr lower kernel.spvasm -o kernel.ir
  qptr lift kernel.ir $target -o stripped --strip-reflection --reflection=- | cmp - whole.json
  expect 1 '' grep -q ClspvReflection stripped
  expect 2 'same file' qptr legalize kernel.spvasm -o - --reflection=-
  expect 1 'missing/out.json' qptr legalize kernel.spvasm -o out --reflection=missing/out.json
  [[ ! -e out ]]

  mkdir -p in/deep
  cp kernel.spvasm in/deep
  expect 0 '1 legalized' qptr legalize in $target --out-dir legal/ --reflection=legal
  files_are legal deep/kernel.json deep/kernel.spv
  cmp legal/deep/kernel.json whole.json
}

test_large_program_scope_data_needs_both_flags() {
  kernel_with_words 40000 >kernel.spvasm
  local convert=(qptr legalize kernel.spvasm --target-env=vulkan1.2 -o out)
  for flag in --strip-reflection --reflection=out.json; do
    expect 1 '1600.. bytes.*--strip-reflection and --reflection' "${convert[@]}" $flag
  done
  files_are . kernel.spvasm list.spvasm
  "${convert[@]}" --strip-reflection --reflection=out.json
  [[ $(grep '"data"' out.json | tr -cd 0 | wc -c) -ge 320000 ]]
}

test_trap() {
  cat >trap.ir <<'END'
qptr.ir 1 spirv=1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%fn_void = OpTypeFunction %void
%main = OpFunction %void None %fn_void
%entry = OpLabel
  qptr.trap 1 "a || b"
  OpUnreachable
OpFunctionEnd
END
  qptr legalize trap.ir -o with.spv --trap-buffer=2,0
  [[ "$(qptr trap with.spv 1)" == 'abort: a || b' ]]
  [[ "$(qptr trap with.spv)" == '1 abort: a || b' ]]
  expect 1 'no trap with the code 2' qptr trap with.spv 2
  qptr legalize trap.ir -o without.spv
  expect 1 '--trap-buffer' qptr trap without.spv 1
  expect 1 'binary module' qptr trap trap.ir 1
}

test_alias() {
  cat >calls.ir <<'EOF'
qptr.ir 1
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpName %p "place"
OpName %q "place"
%qptr = qptr.type
%void = OpTypeVoid
%action = OpTypeFunction %void
%a = qptr.variable %qptr Private None 8 none none
%main = OpFunction %void None %action
%entry = OpLabel
%p = qptr.offset %qptr %a 0
%q = qptr.offset %qptr %a 4
OpReturn
OpFunctionEnd
EOF
  diff <(qptr analyze --alias=%p/4,main:q/4 calls.ir) - <<'EOF'
%p and main:q do not alias
  p, 4 bytes, may point to a (Private) at 0
  q, 4 bytes, may point to a (Private) at 4
EOF
  [[ "$(qptr analyze calls.ir --alias=p/5,q/4 --format=json)" =~ '"may_alias": true' ]]
  expect 1 "the module has no 'r'.*include a, p, q" qptr analyze calls.ir --alias=p,r
  expect 1 "'void' is no pointer" qptr analyze calls.ir --alias=p,void
  expect 1 "2 pointers are called 'place'.*one of p, q" qptr analyze calls.ir --alias=place,a
  expect 1 'no number of bytes' qptr analyze calls.ir --alias=p/x,q
  expect 2 'takes two pointers' qptr analyze calls.ir --alias=p
  expect 2 'text or --format=json' qptr analyze calls.ir --alias=p,q --format=dot
}

test_alias_of_what_variables_hold() {
  cat >held.spvasm <<'EOF'
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%ptr = OpTypePointer Private %uint
%place = OpTypePointer Private %ptr
%action = OpTypeFunction %void
%a = OpVariable %ptr Private
%p = OpVariable %place Private %a
%q = OpVariable %place Private %a
%main = OpFunction %void None %action
%entry = OpLabel
%from_p = OpLoad %ptr %p
%from_q = OpLoad %ptr %q
OpReturn
OpFunctionEnd
EOF
  diff <(qptr analyze --alias='*p, *q' --alias=p,a held.spvasm) - <<'EOF'
*p and *q may alias
  *p, 4 bytes, may point to a (Private) at 0
  *q, 4 bytes, may point to a (Private) at 0
p and a do not alias
  p, 8 bytes, may point to p (Private) at 0. The pointer that it holds is *p
  a, 4 bytes, may point to a (Private) at 0
EOF
  expect 1 'never loads a pointer' qptr analyze held.spvasm --alias='**p,a'
}

failed=0
for name in $(compgen -A function test_); do
  mkdir "$TEST_TMPDIR/$name"
  (
    set -eE
    trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
    cd "$TEST_TMPDIR/$name"
    cp "$list" list.spvasm
    "$name"
  )
  # Not `||`, which would turn `set -e` off inside.
  if [[ $? -ne 0 ]]; then
    echo "FAILED: $name" >&2
    failed=1
  fi
done
exit "$failed"
