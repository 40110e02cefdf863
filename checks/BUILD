cc_library(
    name = "checks",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["bounds.h"],
    ),
    hdrs = ["bounds.h"],
    visibility = [
        "//api:__pkg__",
        "//bench:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//analyze",
        "//analyze:internal",
        "//kernel",
        "//qptr",
        "//qptr:internal",
        "//simplify",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
    ],
)
