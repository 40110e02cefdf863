PUBLIC_HEADERS = [
    "constants.h",
    "copies.h",
    "derivations.h",
    "flow.h",
    "legalize.h",
]

cc_library(
    name = "legalize",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC_HEADERS,
    ),
    hdrs = PUBLIC_HEADERS,
    visibility = ["//:may_use_legalize"],
    deps = [
        "//analyze",
        "//analyze:internal",
        "//qptr",
        "//qptr:internal",
        "//simplify",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
        "@spirv_headers//:spirv_common_headers",
    ],
)

# What the list of passes needs.
cc_library(
    name = "internal",
    hdrs = [
        "local_size.h",
        "pass.h",
    ],
    visibility = [
        "//api:__pkg__",
    ],
    deps = [":legalize"],
)
