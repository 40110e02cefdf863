cc_test(
    name = "kernels_test",
    size = "medium",
    srcs = [
        "kernel_file.cc",
        "kernel_file.h",
        "kernels_test.cc",
        "launches.cc",
        "launches.h",
    ],
    data = glob(["*/**"]) + [
        "@qptr_clang//:clang",
        "@vulkan//:lavapipe",
    ],
    local_defines = [
        r'QPTR_CLANG=\"$(rlocationpath @qptr_clang//:clang)\"',
        r'QPTR_LAVAPIPE_MANIFEST=\"$(rlocationpath @vulkan//:lavapipe)\"',
    ],
    shard_count = 2,
    deps = [
        "//api:pipeline",
        "//examples/host",
        "//io",
        "//tests:driver",
        "//tests/support:audit",
        "//tests/support:files",
        "//tests/support:pattern",
        "//tests/support:process",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
