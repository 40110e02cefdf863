cc_library(
    name = "structure",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "structurize.h",
        ],
    ),
    hdrs = ["structurize.h"],
    visibility = [
        "//api:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//qptr",
        "//qptr:internal",
        "@com_google_absl//absl/container:fixed_array",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "structure_test",
    size = "small",
    srcs = [
        "forward_dominators.h",
        "forward_dominators_test.cc",
        "structurize_test.cc",
        "tables.h",
    ],
    deps = [
        ":structure",
        "//qptr",
        "@com_google_absl//absl/container:fixed_array",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_googletest//:gtest_main",
    ],
)
