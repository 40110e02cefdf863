package(default_testonly = True)

cc_library(
    name = "graph_generator",
    srcs = ["graph_generator.cc"],
    hdrs = ["graph_generator.h"],
    deps = [
        "//qptr",
        "//tests/fuzz/programs:choices",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "check",
    srcs = ["check.cc"],
    hdrs = ["check.h"],
    deps = [
        ":graph_generator",
        "//api:pipeline",
        "//interpret",
        "//qptr",
        "//tests/support:audit",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "graphs_test",
    size = "medium",
    srcs = ["graphs_test.cc"],
    deps = [
        ":check",
        ":graph_generator",
        "//api:pipeline",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_binary(
    name = "run_seeds",
    srcs = ["run_seeds.cc"],
    deps = [
        ":check",
        ":graph_generator",
        "@com_google_absl//absl/strings",
    ],
)

# For --config=fuzz.
cc_binary(
    name = "graphs_fuzzer",
    srcs = ["graphs_fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [
        ":check",
        ":graph_generator",
    ],
)
