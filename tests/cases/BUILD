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
