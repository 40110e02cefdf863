cc_library(
    name = "structure",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "structurize.h",
        ],
    ),
    hdrs = ["structurize.h"],
    visibility = [
        "//api:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//qptr",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/strings",
    ],
)
