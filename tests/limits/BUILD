package(default_testonly = True)

cc_library(
    name = "inputs",
    srcs = [
        "inputs.cc",
        "text.h",
        "wide_inputs.cc",
    ],
    hdrs = ["inputs.h"],
    deps = [
        "//api:pipeline",
        "@com_google_absl//absl/strings",
    ],
)

cc_binary(
    name = "write_inputs",
    srcs = ["write_inputs.cc"],
    deps = [
        ":inputs",
        "//tests/support:files",
    ],
)

cc_test(
    name = "limits_test",
    size = "medium",
    timeout = "long",
    srcs = ["limits_test.cc"],
    deps = [
        ":inputs",
        "//api:pipeline",
        "//qptr",
        "//qptr:internal",
        "//tests/support:is_ok",
        "//tests/support:shader",
        "@com_google_googletest//:gtest_main",
    ],
)
