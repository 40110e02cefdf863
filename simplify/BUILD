cc_library(
    name = "simplify",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//api:__pkg__",
        "//cli:__pkg__",
        "//kernel:__pkg__",
        "//legalize:__pkg__",
        "//query:__pkg__",
        "//report:__pkg__",
    ],
    deps = [
        "//analyze",
        "//analyze:internal",
        "//qptr",
        "//qptr:internal",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
    ],
)
