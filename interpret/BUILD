package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "interpret",
    srcs = [
        "accesses.cc",
        "accesses.h",
        "arithmetic.h",
        "compare.cc",
        "composites.cc",
        "conversions.cc",
        "dispatch.cc",
        "dispatch.h",
        "executor.cc",
        "executor.h",
        "expectation.cc",
        "expectation.h",
        "floats.cc",
        "glsl.cc",
        "imports.cc",
        "imports.h",
        "integers.cc",
        "interpreter.cc",
        "job.cc",
        "launches.cc",
        "memory.cc",
        "memory.h",
        "opencl_floats.cc",
        "opencl_integers.cc",
        "opencl_pointers.cc",
        "opencl_pointers.h",
        "program.cc",
        "program.h",
        "specialize.cc",
        "supervisor.h",
        "tracer.cc",
        "value.cc",
        "variables.cc",
        "variables.h",
        "wide.cc",
        "wide.h",
    ],
    hdrs = [
        "compare.h",
        "interpreter.h",
        "job.h",
        "launches.h",
        "specialize.h",
        "tracer.h",
        "value.h",
    ],
    deps = [
        "//api:reflection",
        "//io",
        "//qptr",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/numeric:int128",
        "@com_google_absl//absl/strings",
        "@spirv_headers//:spirv_common_headers",
    ],
)

cc_library(
    name = "job_json",
    srcs = ["job_json.cc"],
    hdrs = ["job_json.h"],
    deps = [
        ":interpret",
        "@com_google_absl//absl/strings",
        "@nlohmann_json//:json",
    ],
)

# Apart from the interpreter, which shares nothing but lowering with the stages that it checks.
cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = [
        ":interpret",
        "//legalize",
        "//qptr",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "interpret_test",
    size = "medium",
    srcs = [
        "device_test.cc",
        "interpreter_test.cc",
        "kernel_test.cc",
    ],
    data = [
        "//tests/cases",
    ] + glob(["testdata/*"]),
    deps = [
        ":interpret",
        ":job_json",
        "//api:pipeline",
        "//tests/support:case",
        "//tests/support:files",
        "//tests/support:interpreted",
        "//tests/support:is_ok",
        "//tests/support:isolated_device",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

exports_files(["testdata/sum_list.spvasm"])
