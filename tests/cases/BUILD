# Compute shaders with known results. //tests/support:case reads their header comments.
filegroup(
    name = "cases",
    testonly = True,
    srcs = glob([
        "*.comp",
        "*.spvasm",
    ]),
    visibility = ["//:__subpackages__"],
)

# Cases that mean something else without the pointer model in their `flags` line.
filegroup(
    name = "models",
    testonly = True,
    srcs = glob(["models/*.spvasm"]),
    visibility = ["//tests:__pkg__"],
)

# Cases whose buffers are the elements of one descriptor array, at binding 0.
filegroup(
    name = "descriptors",
    testonly = True,
    srcs = glob(["descriptors/*.spvasm"]),
    visibility = ["//tests:__pkg__"],
)
