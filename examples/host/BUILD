cc_library(
    name = "host",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "main.cc",
            "*_test.cc",
        ],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//api:qptr",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@nlohmann_json//:json",
        "@spirv_headers//:spirv_cpp11_headers",
        "@vulkan//:loader",
    ],
)

cc_binary(
    name = "run_kernel",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":host",
        "//api:qptr",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
