load(":version.bzl", "VERSION")

package(default_visibility = ["//visibility:public"])

# The C++ API, included as "qptr/qptr.h", which is also where it is installed.
cc_library(
    name = "qptr",
    hdrs = [
        "analysis.h",
        "dataflow.h",
        "models.h",
        "qptr.h",
        "reflection.h",
    ],
    include_prefix = "qptr",
    strip_include_prefix = "/api",
    deps = [
        ":analysis",
        ":pipeline",
    ],
)

# The queries and the solvers, included as "api/analysis.h" and "api/dataflow.h".
cc_library(
    name = "analysis",
    srcs = [
        "analysis.cc",
        "dataflow.cc",
    ],
    hdrs = [
        "analysis.h",
        "dataflow.h",
    ],
    deps = [
        ":pipeline",
        "//analyze",
        "//qptr",
        "//query",
    ],
    # The shared library exports what nothing in it calls.
    alwayslink = True,
)

cc_library(
    name = "analysis_header",
    hdrs = ["analysis.h"],
    visibility = ["//query:__pkg__"],
    deps = [":pipeline"],
)

# The C API, included as "qptr/qptr_c.h".
cc_library(
    name = "qptr_c",
    srcs = [
        "qptr_c.cc",
        "qptr_c_analysis.cc",
        "qptr_c_objects.h",
    ],
    hdrs = ["qptr_c.h"],
    include_prefix = "qptr",
    strip_include_prefix = "/api",
    deps = [
        ":analysis",
        ":pipeline",
        "//io",
        "//qptr",
        "@com_google_absl//absl/strings",
    ],
    alwayslink = True,
)

# For tools that work on the IR between the stages. It changes with the IR.
cc_library(
    name = "pipeline",
    srcs = [
        "describe.cc",
        "describe.h",
        "passes.cc",
        "pipeline.cc",
        "qptr.cc",
        "reflection_json.cc",
    ],
    hdrs = [
        "models.h",
        "passes.h",
        "pipeline.h",
        "qptr.h",
    ],
    local_defines = ['QPTR_VERSION=\\"{}\\"'.format(VERSION)],
    deps = [
        ":reflection",
        "//analyze:internal",
        "//checks",
        "//io",
        "//kernel",
        "//legalize",
        "//legalize:internal",
        "//lift",
        "//lower",
        "//qptr",
        "//qptr:internal",
        "//simplify",
        "//structure",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
        "@nlohmann_json//:json",
    ],
)

# Running and evaluating, for the command and Python.
cc_library(
    name = "execution",
    hdrs = ["execution.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        ":pipeline",
        "//evaluate",
    ],
)

cc_library(
    name = "execution_header",
    hdrs = ["execution.h"],
    visibility = ["//evaluate:__pkg__"],
    deps = [":pipeline"],
)

# Plain data, which //io fills.
cc_library(
    name = "reflection",
    hdrs = ["reflection.h"],
    visibility = ["//:__subpackages__"],
)

filegroup(
    name = "public_headers",
    srcs = [
        "analysis.h",
        "dataflow.h",
        "models.h",
        "qptr.h",
        "qptr_c.h",
        "reflection.h",
    ],
    visibility = ["//packaging:__pkg__"],
)

cc_test(
    name = "api_test",
    size = "small",
    srcs = [
        "pipeline_test.cc",
        "qptr_c_test.cc",
        "qptr_test.cc",
        "reflection_test.cc",
        "test_modules.h",
    ],
    deps = [
        ":pipeline",
        ":qptr_c",
        "//qptr",
        "//tests/support:shader",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

# Meant for --config=tsan too.
cc_test(
    name = "threads_test",
    size = "small",
    srcs = ["threads_test.cc"],
    data = ["//tests/cases"],
    deps = [
        ":pipeline",
        "//tests/support:files",
        "//tests/support:words",
        "@com_google_googletest//:gtest_main",
    ],
)
