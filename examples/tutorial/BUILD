# The analyses and the pass of docs/extending.md.

cc_library(
    name = "footprint",
    srcs = ["footprint.cc"],
    hdrs = ["footprint.h"],
    deps = [
        "//analyze",
        "//legalize",
        "//qptr",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "taint",
    srcs = ["taint.cc"],
    hdrs = ["taint.h"],
    deps = [
        "//analyze",
        "//qptr",
    ],
)

cc_library(
    name = "clamp_indices",
    srcs = ["clamp_indices.cc"],
    hdrs = ["clamp_indices.h"],
    deps = [
        "//api:pipeline",
        "//qptr",
    ],
)

cc_binary(
    name = "tutorial",
    srcs = ["main.cc"],
    deps = [
        ":clamp_indices",
        ":footprint",
        "//api:pipeline",
    ],
)

cc_test(
    name = "tutorial_test",
    size = "small",
    srcs = ["tutorial_test.cc"],
    data = [
        "lookup.spvasm",
        "//examples:linked_list.spvasm",
    ],
    deps = [
        ":clamp_indices",
        ":footprint",
        ":taint",
        "//api:pipeline",
        "//tests/support:case",
        "//tests/support:files",
        "//tests/support:is_ok",
        "//tests/support:isolated_device",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
