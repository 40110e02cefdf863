PUBLIC_HEADERS = [
    "crowds.h",
    "dataflow_dense.h",
    "dataflow_engine.h",
    "dataflow_sparse.h",
    "integer_range.h",
    "layouts.h",
    "liveness.h",
    "offsets.h",
    "origins.h",
    "paths.h",
    "places.h",
    "program_flow.h",
    "provenance.h",
    "ranges.h",
    "recovery.h",
    "regions.h",
    "roots.h",
    "solver.h",
    "stages.h",
    "uniformity.h",
    "value_flow.h",
]

cc_library(
    name = "analyze",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["*_test.cc"] + PUBLIC_HEADERS,
    ),
    hdrs = PUBLIC_HEADERS,
    visibility = ["//:may_use_analyze"],
    deps = [
        "//qptr",
        "//qptr:internal",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
    ],
)

# The other headers, for qptr's own stages.
cc_library(
    name = "internal",
    hdrs = glob(
        ["*.h"],
        exclude = PUBLIC_HEADERS,
    ),
    visibility = [
        "//api:__pkg__",
        "//checks:__pkg__",
        "//interpret:__pkg__",
        "//legalize:__pkg__",
        "//lift:__pkg__",
        "//report:__pkg__",
        "//simplify:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [":analyze"],
)

cc_test(
    name = "analyze_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":analyze",
        ":internal",
        "//qptr",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
