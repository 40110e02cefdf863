package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
)

cc_library(
    name = "case",
    srcs = ["case.cc"],
    hdrs = ["case.h"],
    deps = [
        ":files",
        ":job",
        ":pattern",
        ":shader",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
    ],
)

cc_library(
    name = "device",
    srcs = [
        "device.cc",
        "images.cc",
    ],
    hdrs = [
        "device.h",
        "images.h",
    ],
    deps = [
        ":job",
        ":vulkan_context",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "facts",
    srcs = ["facts.cc"],
    hdrs = ["facts.h"],
    deps = [
        "//analyze",
        "//api:pipeline",
        "//interpret",
        "//legalize",
        "//qptr",
        "//query:flat_kernel",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
    deps = [
        "@bazel_tools//tools/cpp/runfiles",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "golden",
    srcs = ["golden.cc"],
    hdrs = ["golden.h"],
    deps = [
        ":files",
        ":is_ok",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest",
    ],
)

cc_library(
    name = "interpreted",
    srcs = ["interpreted.cc"],
    hdrs = ["interpreted.h"],
    deps = [
        ":job",
        "//api:pipeline",
        "//interpret",
        "//qptr",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_library(
    name = "is_ok",
    hdrs = ["is_ok.h"],
    deps = [
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_googletest//:gtest",
    ],
)

cc_library(
    name = "isolated_device",
    srcs = ["isolated_device.cc"],
    hdrs = ["isolated_device.h"],
    data = [":device_worker"],
    local_defines = [r'QPTR_DEVICE_WORKER=\"$(rlocationpath :device_worker)\"'],
    deps = [
        ":channel",
        ":files",
        ":job",
        ":process",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "job",
    srcs = ["job.cc"],
    hdrs = ["job.h"],
    deps = [
        ":words",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "shader",
    srcs = ["shader.cc"],
    hdrs = ["shader.h"],
    data = ["@glslang"],
    local_defines = [r'QPTR_GLSLANG=\"$(rlocationpath @glslang)\"'],
    deps = [
        ":files",
        ":job",
        ":process",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@spirv_tools",
    ],
)

cc_library(
    name = "words",
    hdrs = ["words.h"],
)

cc_library(
    name = "channel",
    srcs = ["channel.cc"],
    hdrs = ["channel.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":job",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_binary(
    name = "device_worker",
    srcs = ["device_worker.cc"],
    visibility = ["//visibility:private"],
    deps = [
        ":channel",
        ":device",
    ],
)

cc_library(
    name = "pattern",
    srcs = ["pattern.cc"],
    hdrs = ["pattern.h"],
    local_defines = ["PCRE2_CODE_UNIT_WIDTH=8"],
    deps = [
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@pcre2",
    ],
)

cc_library(
    name = "process",
    srcs = ["process.cc"],
    hdrs = ["process.h"],
    deps = [
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "vulkan_context",
    srcs = ["vulkan_context.cc"],
    hdrs = ["vulkan_context.h"],
    data = ["@vulkan//:lavapipe"],
    local_defines = [r'QPTR_LAVAPIPE_MANIFEST=\"$(rlocationpath @vulkan//:lavapipe)\"'],
    visibility = ["//visibility:private"],
    deps = [
        ":files",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@vulkan//:loader",
    ],
)

cc_test(
    name = "case_test",
    size = "medium",
    srcs = ["case_test.cc"],
    data = ["//tests/cases"],
    deps = [
        ":case",
        ":files",
        ":is_ok",
        ":isolated_device",
        ":shader",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "device_test",
    size = "medium",
    srcs = ["device_test.cc"],
    deps = [
        ":device",
        ":is_ok",
        ":isolated_device",
        ":shader",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "golden_test",
    size = "medium",
    srcs = ["golden_test.cc"],
    data = ["testdata/example.test"],
    deps = [
        ":files",
        ":golden",
        ":is_ok",
        "@com_google_googletest//:gtest",
    ],
)

cc_library(
    name = "audit",
    srcs = ["audit.cc"],
    hdrs = ["audit.h"],
    deps = [
        "//api:pipeline",
        "//audit",
        "//qptr",
        "@com_google_absl//absl/strings",
    ],
)

cc_binary(
    name = "audit_files",
    srcs = ["audit_files.cc"],
    deps = [
        ":audit",
        ":files",
        ":words",
    ],
)
