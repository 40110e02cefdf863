load("@qptr//:defs.bzl", "qptr_legalize")

# Makes bazel-bin/shaders/linked_list.spv.
qptr_legalize(
    name = "shaders",
    srcs = ["@qptr//examples:linked_list.spvasm"],
    target_env = "vulkan1.2",
)

# Makes bazel-bin/kernels/list.spv and histogram.spv with the pinned clang, and their .json.
qptr_legalize(
    name = "kernels",
    srcs = [
        "@qptr//examples/kernels:histogram.cl",
        "@qptr//examples/kernels:list.c",
    ],
    reflection = True,
    target_env = "vulkan1.2",
)

# A compiler of your own that links the library, and a step that runs it.
cc_binary(
    name = "compiler",
    srcs = ["@qptr//examples:cpp/legalize.cc"],
    tags = ["manual"],
    deps = ["@qptr//api:qptr"],
)

genrule(
    name = "compiled",
    srcs = ["@qptr//examples:linked_list.spvasm"],
    outs = ["compiled.spv"],
    cmd = "$(location :compiler) $< $@",
    tools = [":compiler"],
)
