# The programs here are for building outside the checkout, as `check` does. These targets let the
# compiler and the linters see them too.

exports_files([
    "cpp/legalize.cc",
    "linked_list.spvasm",
])

cc_binary(
    name = "legalize_c",
    srcs = ["c/legalize.c"],
    deps = ["//api:qptr_c"],
)

cc_binary(
    name = "legalize_cpp",
    srcs = ["cpp/legalize.cc"],
    deps = ["//api:qptr"],
)

cc_binary(
    name = "reaching_writes",
    srcs = ["analysis/reaching_writes.cc"],
    deps = ["//api:qptr"],
)
