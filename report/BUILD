package(default_visibility = ["//:may_use_any_stage"])

# A report as plain data, and its four forms. Neither knows the IR.
cc_library(
    name = "render",
    srcs = [
        "dot.cc",
        "html.cc",
        "json.cc",
        "phrases.cc",
        "phrases.h",
        "svg.cc",
        "svg.h",
        "text.cc",
    ],
    hdrs = [
        "render.h",
        "report.h",
    ],
    deps = [
        "@com_google_absl//absl/strings",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "report",
    srcs = [
        "build.cc",
        "cycles.cc",
        "cycles.h",
        "memories.cc",
        "memories.h",
        "pointers.cc",
        "pointers.h",
        "source.cc",
        "source.h",
    ],
    hdrs = ["build.h"],
    deps = [
        ":render",
        "//analyze",
        "//kernel",
        "//legalize",
        "//qptr",
        "//query:flat_kernel",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "report_test",
    size = "small",
    srcs = ["report_test.cc"],
    data = [
        "testdata/kernel.spvasm",
        "testdata/tour.spvasm",
        "//tests/cases",
    ],
    deps = [
        ":render",
        ":report",
        "//api:pipeline",
        "//qptr",
        "//tests/support:files",
        "//tests/support:is_ok",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

exports_files(["testdata/kernel.spvasm"])
