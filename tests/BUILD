cc_library(
    name = "driver",
    testonly = True,
    srcs = ["driver.cc"],
    hdrs = ["driver.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//api:pipeline",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

# To rewrite the expected outputs: ./bazelw run //tests:files_test -- --update
cc_test(
    name = "files_test",
    size = "small",
    srcs = ["files_test.cc"],
    data = glob(["files/*/*.test"]),
    deps = [
        ":driver",
        "//api:pipeline",
        "//io",
        "//qptr",
        "//tests/support:audit",
        "//tests/support:golden",
        "//tests/support:is_ok",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest",
    ],
)

cc_test(
    name = "cases_test",
    size = "small",
    timeout = "long",
    srcs = ["cases_test.cc"],
    data = [
        "//tests/cases",
        "//tests/cases:descriptors",
        "//tests/cases:models",
    ],
    deps = [
        ":driver",
        "//api:pipeline",
        "//interpret",
        "//qptr",
        "//tests/support:audit",
        "//tests/support:case",
        "//tests/support:facts",
        "//tests/support:files",
        "//tests/support:interpreted",
        "//tests/support:is_ok",
        "//tests/support:isolated_device",
        "//tests/support:shader",
        "//tests/support:words",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "hlsl_test",
    size = "small",
    timeout = "moderate",
    srcs = ["hlsl_test.cc"],
    data = glob(["hlsl/*"]),
    deps = [
        ":driver",
        "//api:pipeline",
        "//tests/support:audit",
        "//tests/support:device",
        "//tests/support:files",
        "//tests/support:is_ok",
        "//tests/support:pattern",
        "//tests/support:shader",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
