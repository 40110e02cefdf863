cc_library(
    name = "simplify",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//legalize:__pkg__"],
    deps = [
        "//analyze",
        "//analyze:internal",
        "//qptr",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
    ],
)
