cc_library(
    name = "audit",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "audit.h",
        ],
    ),
    hdrs = ["audit.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//qptr",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/hash",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "audit_test",
    size = "small",
    srcs = ["audit_test.cc"],
    deps = [
        ":audit",
        "//io",
        "//qptr",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
