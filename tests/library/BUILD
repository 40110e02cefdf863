cc_test(
    name = "library_test",
    size = "medium",
    srcs = [
        "integers_test.cc",
        "math_test.cc",
        "sweep.cc",
        "sweep.h",
    ],
    # Without AVX-512, lavapipe rounds doubles wrongly unless four invocations share a vector.
    env = {"LP_NATIVE_VECTOR_WIDTH": "128"},
    deps = [
        "//api:qptr",
        "//qptr",
        "//tests/support:device",
        "//tests/support:job",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_googletest//:gtest_main",
    ],
)
