FLATTENING = [
    "flat_kernel.cc",
    "flat_kernel.h",
    "new_function.h",
]

cc_library(
    name = "flat_kernel",
    srcs = ["flat_kernel.cc"],
    hdrs = [
        "flat_kernel.h",
        "new_function.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        "//analyze",
        "//kernel",
        "//legalize",
        "//qptr",
        "//simplify",
        "@com_google_absl//absl/functional:function_ref",
    ],
)

# What stands behind api/analysis.h.
cc_library(
    name = "query",
    srcs = glob(
        ["*.cc"],
        exclude = FLATTENING + ["*_test.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = FLATTENING,
    ),
    visibility = [
        "//api:__pkg__",
        "//evaluate:__pkg__",
    ],
    deps = [
        ":flat_kernel",
        "//analyze",
        "//api:analysis_header",
        "//api:pipeline",
        "//kernel",
        "//qptr",
        "//qptr:internal",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
    ],
)
