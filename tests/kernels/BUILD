cc_library(
    name = "harness",
    testonly = True,
    srcs = [
        "kernel_file.cc",
        "launches.cc",
    ],
    hdrs = [
        "kernel_file.h",
        "launches.h",
    ],
    data = [
        "@qptr_clang//:clang",
        "@vulkan//:lavapipe",
    ],
    local_defines = [
        r'QPTR_CLANG=\"$(rlocationpath @qptr_clang//:clang)\"',
        r'QPTR_LAVAPIPE_MANIFEST=\"$(rlocationpath @vulkan//:lavapipe)\"',
    ],
    visibility = [
        "//bench:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//api:pipeline",
        "//examples/host",
        "//tests/support:files",
        "//tests/support:pattern",
        "//tests/support:process",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "kernels_test",
    size = "medium",
    srcs = ["kernels_test.cc"],
    data = glob(["*/**"]),
    shard_count = 2,
    deps = [
        ":harness",
        "//api:pipeline",
        "//io",
        "//tests:driver",
        "//tests/support:audit",
        "//tests/support:files",
        "//tests/support:pattern",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "odd_integers_test",
    size = "small",
    srcs = ["odd_integers_test.cc"],
    deps = [
        ":harness",
        "//api:pipeline",
        "//tests:driver",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

filegroup(
    name = "pointer_kernels",
    testonly = True,
    srcs = glob([
        "arguments/*",
        "calls/*",
        "memory/*",
    ]),
    visibility = ["//tests/queries:__pkg__"],
)
