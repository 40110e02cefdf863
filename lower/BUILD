cc_library(
    name = "lower",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["lower.h"],
    ),
    hdrs = ["lower.h"],
    visibility = ["//:may_use_any_stage"],
    deps = [
        "//qptr",
        "//qptr:internal",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/strings",
        "@spirv_headers//:spirv_common_headers",
    ],
)
