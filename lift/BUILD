cc_library(
    name = "lift",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["lift.h"],
    ),
    hdrs = ["lift.h"],
    visibility = ["//:may_use_any_stage"],
    deps = [
        "//analyze",
        "//qptr",
        "//qptr:internal",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
    ],
)
