#!/usr/bin/env bash
# Runs `qptr run`, `qptr compare` and `qptr evaluate`, and `qptr analyze` on a Kernel, as a user does.
set -euo pipefail
trap 'echo "failed at line $LINENO" >&2' ERR

qptr="$(realpath "$1")"
cp "$2" "$TEST_TMPDIR/list.spvasm"
cp "$3" "$TEST_TMPDIR/importing.spvasm"
cd "$TEST_TMPDIR"

# expect CODE PATTERN ARGUMENTS...: the exit code, and a pattern in what qptr prints.
expect() {
  local code=0 printed
  printed="$("$qptr" "${@:3}" 2>&1)" || code=$?
  if [[ $code -ne $1 || ! "$printed" =~ $2 ]]; then
    printf '%s\n' "${*:3}: expected exit $1 and /$2/, got exit $code and:" "$printed" >&2
    return 1
  fi
}

printf '\xef\xbb\xbf' >list.json
sed 's/$/\r/' >>list.json <<'END'
{"version": 1, "buffers": [
  {"name": "root", "binding": 0, "words": [{"address": "nodes"}, 0]},
  {"name": "nodes", "words": [{"address": "nodes", "offset": 16}, 30, 0, 0, 0, 12, 0]}
]}
END
expect 0 '"root".*"offset": 0\}, 42\]' run list.spvasm --inputs list.json
expect 0 '"root".*"offset": 0\}, 84\]' run list.spvasm --inputs list.json --groups 1,2,1
expect 1 'limit of 20 steps.*--max-steps' run list.spvasm --inputs list.json --max-steps 20
expect 1 "no compute shader named 'other'" run list.spvasm --inputs list.json --entry-point other
expect 1 'list.spvasm: error: the inputs are no JSON' run list.spvasm --inputs list.spvasm
expect 1 'missing.json' run list.spvasm --inputs missing.json
expect 2 'inputs' run list.spvasm

for interface in keep recover; do
  "$qptr" legalize list.spvasm -o list.spv --interface $interface
  expect 0 '^no difference: 10 of 10 trials were conclusive$' compare list.spvasm list.spv
done

cat >constant.spvasm <<'END'
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpDecorate %root Binding 0
OpDecorate %n SpecId 3
%void = OpTypeVoid
%action = OpTypeFunction %void
%u32 = OpTypeInt 32 0
%ptr = OpTypePointer Generic %u32
%root = OpVariable %ptr StorageBuffer
%n = OpSpecConstant %u32 2
%main = OpFunction %void None %action
%entry = OpLabel
OpStore %root %n
OpReturn
OpFunctionEnd
END
expect 0 '"words": \[2, ' run constant.spvasm --inputs list.json
expect 0 '"words": \[6, ' run constant.spvasm --inputs list.json --spec 1=0.5,3=6
expect 1 "'0.5' is no value of .* 3" run constant.spvasm --inputs list.json --spec 3=0.5
expect 1 'ID=VALUE' run constant.spvasm --inputs list.json --spec 3
sed 's/ 32 0$/&\n%six = OpConstant %u32 6/; s/%root %n/%root %six/' constant.spvasm >six.spvasm
expect 1 'different' compare constant.spvasm six.spvasm
expect 0 'no difference' compare constant.spvasm six.spvasm --spec 3=6

sed 's/OpIAdd/OpISub/' list.spvasm >wrong.spvasm
expect 1 "byte 8 of buffer 'root' is 0xd6 instead of 0x2a" \
  compare list.spvasm wrong.spvasm --inputs list.json
expect 1 'different in trial 1 of 10' compare list.spvasm wrong.spvasm --save-inputs found.json
expect 1 'different in trial 1 of 1$' compare list.spvasm wrong.spvasm --inputs found.json
expect 1 'steps.*inconclusive: 0 of 10 trials' compare list.spvasm list.spv --max-steps 20

grep -v '^%called' importing.spvasm >kernel.spvasm
sed 's/^%called.*/&\nOpUnreachable\n%never = OpLabel/' importing.spvasm >trapping.spvasm
cat >launch.json <<'END'
{"version": 1, "buffers": [{"name": "io", "words": [7, 8, 9]}],
 "launch": {"arguments": [{"buffer": "io"}, 0]}}
END
expect 0 '"words": \[7, 8, 2\].*"arguments"' run kernel.spvasm --inputs launch.json
expect 0 'warning: an invocation trapped.*\[7, 8, 2\]' run trapping.spvasm --inputs launch.json
expect 1 'no launch' run kernel.spvasm --inputs list.json
for arguments in bindings addresses; do
  "$qptr" legalize kernel.spvasm -o shader.spv --target-env=vulkan1.2 --arguments $arguments
  expect 0 '"words": \[7, 8, 2\]' run shader.spv --inputs launch.json --local-size 2,1,1
  expect 0 '^no difference: 1 of 1' compare kernel.spvasm shader.spv --inputs launch.json
  expect 0 '^no difference: 10 of 10' compare kernel.spvasm shader.spv
done
"$qptr" legalize kernel.spvasm -o shader.spv --target-env=vulkan1.2 --strip-reflection
expect 1 'no reflection' run shader.spv --inputs launch.json

expect 0 '%target \(address\) -> %local at 0 \| %io at 8' analyze importing.spvasm
expect 0 '%io at 8.*warning: .*outside.*describes it as a Kernel' \
  analyze importing.spvasm --target-env=vulkan1.2
expect 0 'stands for .*%slot at .*%chosen \(tagged\)' analyze kernel.spvasm --target-env=vulkan1.2

expect 0 '^\{"version": 1, "entry_point": "main", "complete": true.*"chosen".*"name":"io"' \
  run kernel.spvasm --trace-pointers --inputs launch.json
expect 0 '^\{"version": 1, "groups"' run list.spvasm --inputs list.json --trace-pointers trace.json
grep -q '"name":"node".*"buffer":"nodes"' trace.json
expect 1 'steps' run list.spvasm --inputs list.json --trace-pointers=trace.json --max-steps 30
grep -q '"complete": false' trace.json
expect 1 'missing/trace' run list.spvasm --inputs list.json --trace-pointers=missing/trace.json

mkdir -p modules/deeper empty
cp list.spvasm list.json six.spvasm modules
cp kernel.spvasm modules/deeper
cp launch.json modules/deeper/kernel.inputs.1.json
cp list.json modules/deeper/kernel.inputs.2.json
echo junk >modules/junk.spv
expect 0 'not read.*3 traced, 0 not run, 1 not read; 2 with inputs.*7 finished, 1 did not' \
  evaluate modules --csv table.csv --plot plot.svg --per-module modules.csv
[[ "$(grep -c '^[a-z-]*,1.0000,' table.csv)" == 6 && "$(wc -l <modules.csv)" == 19 ]]
grep -q '>call-sites<' plot.svg
expect 0 $'^modules: 0 traced, 1 not run.*predicted\ninclusion,,,,0,[^\n]*$' \
  evaluate modules/six.spvasm --trials 0 --provenance=inclusion
expect 0 '^modules' evaluate modules --quiet
expect 1 'no module could be read' evaluate empty
expect 2 "'best' is not one of" evaluate modules --provenance=best
expect 2 'a file of their own' evaluate modules --plot -
