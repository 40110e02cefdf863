# What stands behind api/execution.h.
cc_library(
    name = "evaluate",
    srcs = [
        "csv.cc",
        "evaluate.cc",
        "plot.cc",
        "runner.cc",
        "runner.h",
        "score.cc",
        "trace_json.cc",
    ],
    hdrs = ["score.h"],
    visibility = ["//api:__pkg__"],
    deps = [
        "//api:analysis",
        "//api:execution_header",
        "//api:pipeline",
        "//interpret",
        "//interpret:inputs",
        "//interpret:job_json",
        "//qptr",
        "//query",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@nlohmann_json//:json",
    ],
)

cc_test(
    name = "evaluate_test",
    size = "medium",
    srcs = ["evaluate_test.cc"],
    data = [
        "//interpret:testdata/sum_list.spvasm",
        "//report:testdata/kernel.spvasm",
        "//tests/cases",
    ] + glob(["testdata/*"]),
    deps = [
        ":evaluate",
        "//api:execution",
        "//interpret:job_json",
        "//tests/support:case",
        "//tests/support:files",
        "//tests/support:interpreted",
        "//tests/support:is_ok",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
