cc_binary(
    name = "qptr",
    visibility = ["//visibility:public"],
    deps = [":main"],
)

# The subcommands, one file each.
cc_library(
    name = "main",
    srcs = [
        "alias.cc",
        "alias.h",
        "analyze.cc",
        "compare.cc",
        "evaluate.cc",
        "execution.cc",
        "execution.h",
        "legalize.cc",
        "lift.cc",
        "lower.cc",
        "main.cc",
        "opt.cc",
        "run.cc",
        "trap.cc",
    ],
    visibility = ["//packaging:__pkg__"],
    deps = [
        ":common",
        "//api:analysis",
        "//api:execution",
        "//api:pipeline",
        "//interpret",
        "//interpret:inputs",
        "//interpret:job_json",
        "//io",
        "//qptr",
        "//report",
        "//report:render",
        "//simplify",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "common",
    srcs = [
        "batch.cc",
        "batch_plan.cc",
        "convert.cc",
        "files.cc",
        "option_groups.cc",
        "report.cc",
    ],
    hdrs = [
        "batch.h",
        "batch_plan.h",
        "convert.h",
        "files.h",
        "option_groups.h",
        "report.h",
    ],
    linkopts = ["-pthread"],
    deps = [
        ":flags",
        "//api:pipeline",
        "//io",
        "//qptr",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
    ],
)

# Apart from the rest, so that a change to the IR does not compile CLI11 again.
cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = [
        "command.h",
        "flags.h",
    ],
    deps = [
        "@cli11",
        "@com_google_absl//absl/strings",
    ],
)

sh_test(
    name = "command_test",
    size = "small",
    srcs = ["command_test.sh"],
    args = [
        "$(rootpath :qptr)",
        "$(rootpath //examples:linked_list.spvasm)",
    ],
    data = [
        ":qptr",
        "//examples:linked_list.spvasm",
    ],
)

sh_test(
    name = "execution_test",
    size = "small",
    srcs = ["execution_test.sh"],
    args = [
        "$(rootpath :qptr)",
        "$(rootpath //interpret:testdata/sum_list.spvasm)",
        "$(rootpath //report:testdata/kernel.spvasm)",
    ],
    data = [
        ":qptr",
        "//interpret:testdata/sum_list.spvasm",
        "//report:testdata/kernel.spvasm",
    ],
)
