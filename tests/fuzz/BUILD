package(default_testonly = True)

# Build these three with --config=fuzz.
cc_binary(
    name = "bytes_fuzzer",
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":bytes_entry_point"],
)

cc_binary(
    name = "modules_fuzzer",
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":modules_entry_points"],
)

cc_binary(
    name = "mutants_fuzzer",
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":mutants_entry_points"],
)

# Libraries, so that every build compiles them and another engine can link them.
cc_library(
    name = "bytes_entry_point",
    srcs = ["bytes_fuzzer.cc"],
    deps = [":oracle"],
    alwayslink = True,
)

cc_library(
    name = "modules_entry_points",
    srcs = ["modules_fuzzer.cc"],
    deps = [
        ":custom_mutator",
        ":oracle",
    ],
    alwayslink = True,
)

cc_library(
    name = "mutants_entry_points",
    srcs = ["mutants_fuzzer.cc"],
    deps = [
        ":custom_mutator",
        ":mutants",
        ":oracle",
    ],
    alwayslink = True,
)

cc_library(
    name = "custom_mutator",
    srcs = ["custom_mutator.cc"],
    deps = [":mutate"],
    alwayslink = True,
)

cc_library(
    name = "mutants",
    srcs = ["mutants.cc"],
    hdrs = ["mutants.h"],
    deps = [
        ":option_bits",
        "//api:pipeline",
        "//interpret",
        "//interpret:job_json",
        "//qptr",
        "//tests/support:audit",
        "//tests/support:case",
        "//tests/support:facts",
        "//tests/support:interpreted",
        "//tests/support:words",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "mutate",
    srcs = ["mutate.cc"],
    hdrs = ["mutate.h"],
    deps = [
        ":option_bits",
        "//qptr",
        "//qptr:internal",
        "//tests/support:words",
        "@com_google_absl//absl/strings",
        "@spirv_headers//:spirv_cpp11_headers",
        "@spirv_tools",
    ],
)

cc_library(
    name = "option_bits",
    srcs = ["option_bits.cc"],
    hdrs = ["option_bits.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//api:pipeline",
        "//io",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "oracle",
    srcs = ["oracle.cc"],
    hdrs = ["oracle.h"],
    deps = [
        ":option_bits",
        "//api:pipeline",
        "//io",
        "//qptr",
        "//qptr:internal",
        "//tests/support:audit",
        "//tests/support:words",
        "@com_google_absl//absl/strings",
        "@spirv_tools",
    ],
)

cc_library(
    name = "seeds",
    srcs = ["seeds.cc"],
    hdrs = ["seeds.h"],
    data = ["//tests/cases"],
    deps = [
        ":mutants",
        ":option_bits",
        "//api:pipeline",
        "//bench:corpus",
        "//qptr",
        "//tests/fuzz/programs:program_generator",
        "//tests/support:case",
        "//tests/support:files",
        "//tests/support:words",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_binary(
    name = "seed_tool",
    srcs = ["seed_tool.cc"],
    deps = [
        ":mutants",
        ":mutate",
        ":oracle",
        ":seeds",
        "//tests/support:files",
        "//tests/support:process",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "quick_test",
    size = "medium",
    srcs = ["quick_test.cc"],
    data = glob(["regressions/*"]),
    deps = [
        ":mutants",
        ":mutate",
        ":oracle",
        ":seeds",
        "//tests/support:files",
        "//tests/support:is_ok",
        "//tests/support:words",
        "@com_google_googletest//:gtest_main",
    ],
)
