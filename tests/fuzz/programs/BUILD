package(default_testonly = True)

cc_library(
    name = "choices",
    hdrs = ["choices.h"],
    visibility = ["//tests/fuzz:__subpackages__"],
)

cc_library(
    name = "program_generator",
    srcs = [
        "calls.cc",
        "generator.h",
        "integers.cc",
        "kernels.cc",
        "pointers.cc",
        "program_generator.cc",
        "rarities.cc",
        "roots.cc",
        "statements.cc",
        "strays.cc",
        "types.cc",
        "types.h",
        "values.cc",
    ],
    hdrs = [
        "features.h",
        "program_generator.h",
    ],
    visibility = ["//tests/fuzz:__subpackages__"],
    deps = [
        ":choices",
        "//api:pipeline",
        "//interpret",
        "//tests/fuzz:option_bits",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "check",
    srcs = [
        "check.cc",
        "outside.cc",
        "outside.h",
    ],
    hdrs = ["check.h"],
    deps = [
        ":program_generator",
        "//api:pipeline",
        "//interpret",
        "//qptr",
        "//simplify",
        "//tests/fuzz:option_bits",
        "//tests/fuzz/reference",
        "//tests/support:audit",
        "//tests/support:case",
        "//tests/support:facts",
        "//tests/support:files",
        "//tests/support:process",
        "//tests/support:words",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "programs_test",
    size = "small",
    timeout = "moderate",
    srcs = ["programs_test.cc"],
    data = glob(["regressions/*"]),
    deps = [
        ":check",
        ":program_generator",
        "//api:pipeline",
        "//interpret:job_json",
        "//tests/fuzz:option_bits",
        "//tests/support:files",
        "//tests/support:is_ok",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "ranges_test",
    size = "small",
    srcs = ["ranges_test.cc"],
    deps = [
        ":program_generator",
        "//analyze",
        "//analyze:internal",
        "//api:pipeline",
        "//interpret",
        "//qptr",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_binary(
    name = "run_seeds",
    srcs = [
        "reduce.cc",
        "reduce.h",
        "run_seeds.cc",
    ],
    deps = [
        ":check",
        ":program_generator",
        "//api:pipeline",
        "//interpret:job_json",
        "//tests/support:files",
        "//tests/support:process",
        "@com_google_absl//absl/strings",
    ],
)

# For --config=fuzz.
cc_binary(
    name = "programs_fuzzer",
    srcs = ["programs_fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [
        ":check",
        ":program_generator",
        "//interpret:job_json",
    ],
)
