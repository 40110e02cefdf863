package(default_testonly = True)

cc_binary(
    name = "bench",
    srcs = [
        "batch_suite.cc",
        "conversion_suite.cc",
        "corpus_suites.cc",
        "kernels_suite.cc",
        "main.cc",
        "scaling_suite.cc",
        "suite.cc",
        "suite.h",
    ],
    data = [
        ":peak_memory",
        "//cli:qptr",
    ],
    deps = [
        ":corpus",
        ":flags",
        ":kernels",
        ":shapes",
        ":workloads",
        "//tests/support:device",
        "//tests/support:files",
        "//tests/support:process",
        "//tests/support:shader",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_benchmark//:benchmark",
    ],
)

cc_binary(
    name = "checks_cost",
    srcs = ["checks_cost.cc"],
    deps = [
        "//api:pipeline",
        "//checks",
        "//tests/support:files",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_binary(
    name = "peak_memory",
    srcs = ["peak_memory.cc"],
    deps = [":workloads"],
)

cc_library(
    name = "corpus",
    srcs = ["corpus.cc"],
    hdrs = ["corpus.h"],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = [
        "//api:pipeline",
        "//tests/support:files",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = ["@cli11"],
)

cc_library(
    name = "kernels",
    srcs = ["kernels.cc"],
    hdrs = ["kernels.h"],
    data = glob(["kernels/*"]),
    deps = [
        "//api:pipeline",
        "//tests/kernels:harness",
        "//tests/support:files",
        "//tests/support:job",
        "//tests/support:shader",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "shapes",
    srcs = [
        "random_kernel.cc",
        "random_kernel.h",
        "shapes.cc",
    ],
    hdrs = ["shapes.h"],
    deps = ["@com_google_absl//absl/strings"],
)

cc_library(
    name = "workloads",
    srcs = ["workloads.cc"],
    hdrs = ["workloads.h"],
    deps = [
        ":shapes",
        "//api:pipeline",
        "//tests/support:files",
        "//tests/support:words",
        "@com_google_absl//absl/status",
        "@spirv_tools",
        "@spirv_tools//:spirv_tools_opt",
    ],
)

cc_test(
    name = "inputs_test",
    size = "small",
    srcs = ["inputs_test.cc"],
    deps = [
        ":kernels",
        ":shapes",
        ":workloads",
        "//tests/support:is_ok",
        "//tests/support:isolated_device",
        "//tests/support:shader",
        "@com_google_googletest//:gtest_main",
    ],
)
