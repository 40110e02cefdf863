package(default_visibility = ["//:may_use_any_stage"])

# The page's style and script, each as a string literal.
[genrule(
    name = "page_" + kind,
    srcs = ["page." + kind],
    outs = ["page.{}.inc".format(kind)],
    cmd = """{ echo 'R"qptr('; cat $<; echo ')qptr"'; } >$@""",
) for kind in [
    "css",
    "js",
]]

# A report as plain data, and its four forms. Neither knows the IR.
cc_library(
    name = "render",
    srcs = [
        "dot.cc",
        "groups.cc",
        "groups.h",
        "html.cc",
        "json.cc",
        "listing.cc",
        "listing.h",
        "markup.cc",
        "markup.h",
        "page.css.inc",
        "page.js.inc",
        "phrases.cc",
        "pictures.cc",
        "pictures.h",
        "text.cc",
    ],
    hdrs = [
        "phrases.h",
        "render.h",
        "report.h",
    ],
    deps = [
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "report",
    srcs = [
        "accesses.cc",
        "accesses.h",
        "build.cc",
        "cycles.cc",
        "cycles.h",
        "declared_names.cc",
        "declared_names.h",
        "memories.cc",
        "memories.h",
        "memory_accesses.cc",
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
        "//simplify",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "report_test",
    size = "small",
    srcs = ["report_test.cc"],
    data = [
        "testdata/kernel.spvasm",
        "testdata/names.spvasm",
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
