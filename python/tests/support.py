"""What the package's tests share. examples/check runs them against the installed wheel."""

import dataclasses
import functools
import os
import subprocess
import types
import typing
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
LINKED_LIST = CHECKOUT / "examples/linked_list.spvasm"

# The two calls of `pick` return different variables, and `%count` goes round a loop.
SHADER = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "start"
OpExecutionMode %main LocalSize 1 1 1
OpName %Out "Out"
OpMemberName %Out 1 "total"
OpDecorate %out DescriptorSet 1
OpDecorate %out Binding 2
OpDecorate %limit SpecId 7
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%limit = OpSpecConstant %uint 3
%Out = OpTypeStruct %uint %uint
%Out_ptr = OpTypePointer StorageBuffer %Out
%word_ptr = OpTypePointer StorageBuffer %uint
%private_ptr = OpTypePointer Private %uint
%main_type = OpTypeFunction %void
%pick_type = OpTypeFunction %private_ptr %private_ptr
%out = OpVariable %Out_ptr StorageBuffer
%a = OpVariable %private_ptr Private
%b = OpVariable %private_ptr Private

%pick = OpFunction %private_ptr None %pick_type
%given = OpFunctionParameter %private_ptr
%body = OpLabel
OpReturnValue %given
OpFunctionEnd

%main = OpFunction %void None %main_type
%entry = OpLabel
%first = OpFunctionCall %private_ptr %pick %a
%second = OpFunctionCall %private_ptr %pick %b
OpStore %first %one
OpStore %second %zero
%step = OpLoad %uint %a
OpBranch %loop
%loop = OpLabel
%count = OpPhi %uint %zero %entry %next %loop
%next = OpIAdd %uint %count %one
%more = OpULessThan %bool %next %limit
OpLoopMerge %done %loop None
OpBranchConditional %more %loop %done
%done = OpLabel
%sum = OpIAdd %uint %next %step
%total = OpAccessChain %word_ptr %out %one
OpStore %total %sum
OpReturn
OpFunctionEnd
"""


def command(*arguments: object) -> bytes:
    """What the qptr command prints, which the package must agree with."""
    return subprocess.check_output([os.environ["QPTR_COMMAND"], *map(str, arguments)])


@functools.cache
def kernel(source: str) -> bytes:
    """Compiles a file of examples/kernels, or a line of OpenCL C."""
    path = CHECKOUT / "examples/kernels" / source
    is_text = " " in source
    target = "spirv64-intel" if path.suffix == ".c" else "spirv64"
    clang = [os.environ["QPTR_CLANG"], "--no-default-config", f"--target={target}", "-O2"]
    clang.append("-fno-discard-value-names")
    given = ["-x", "cl", "-"] if is_text else [str(path)]
    return subprocess.check_output([*clang, "-c", *given, "-o", "-"], input=source.encode())


def has_type(value: object, kind: object) -> bool:
    """Whether a value, with all that it holds, is what its annotation says."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return any(has_type(value, part) for part in parts)
    if origin is typing.Literal:
        return value in parts
    if origin is tuple:
        return isinstance(value, tuple) and all(has_type(item, parts[0]) for item in value)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, kind):
        fields = typing.get_type_hints(kind).items()
        return all(has_type(getattr(value, name), part) for name, part in fields)
    return type(value) is (origin or kind)


class TestCase(unittest.TestCase):
    def assert_typed(self, *values: object) -> None:
        for value in values:
            self.assertTrue(has_type(value, type(value)), value)
