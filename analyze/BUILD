cc_library(
    name = "analyze",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//qptr",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
    ],
)

cc_test(
    name = "analyze_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":analyze",
        "//qptr",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
