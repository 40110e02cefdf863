cc_library(
    name = "io",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = [
        "//api:__pkg__",
        "//audit:__pkg__",
        "//cli:__pkg__",
        "//interpret:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//api:reflection",
        "//qptr",
        "//qptr:internal",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
        "@spirv_headers//:spirv_common_headers",
        "@spirv_tools",
    ],
)

cc_test(
    name = "io_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":io",
        "//qptr",
        "//qptr:internal",
        "//tests/support:shader",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
