package(default_visibility = ["//visibility:public"])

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
        "//legalize",
        "//qptr",
        "@com_google_absl//absl/strings",
    ],
)
