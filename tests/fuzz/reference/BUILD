package(default_testonly = True)

# Of qptr, this may use only the plain data that describes a run. A fault that it shared with the
# stages would cancel out.
cc_library(
    name = "reference",
    srcs = [
        "arithmetic.cc",
        "arithmetic.h",
        "evaluate.cc",
        "typed_module.cc",
        "typed_module.h",
    ],
    hdrs = ["evaluate.h"],
    visibility = ["//tests/fuzz:__subpackages__"],
    deps = [
        "//api:pipeline",
        "//interpret",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/strings",
        "@spirv_headers//:spirv_cpp11_headers",
        "@spirv_tools",
    ],
)
