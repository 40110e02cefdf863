cc_test(
    name = "queries_test",
    size = "medium",
    srcs = [
        "queries_test.cc",
        "soundness_test.cc",
    ],
    data = glob(["testdata/*"]) + [
        "//tests/cases",
        "//tests/kernels:pointer_kernels",
    ],
    deps = [
        "//api:analysis",
        "//api:pipeline",
        "//api:qptr_c",
        "//interpret",
        "//kernel",
        "//qptr",
        "//tests:driver",
        "//tests/kernels:harness",
        "//tests/support:case",
        "//tests/support:files",
        "//tests/support:interpreted",
        "//tests/support:is_ok",
        "//tests/support:words",
        "@com_google_googletest//:gtest_main",
    ],
)
