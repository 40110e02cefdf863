cc_library(
    name = "kernel",
    srcs = glob(["*.cc"]) + ["compiled_library.cc"],
    hdrs = glob(["*.h"]),
    visibility = [
        "//api:__pkg__",
        "//checks:__pkg__",
        "//query:__pkg__",
        "//report:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//qptr",
        "//qptr:internal",
        "//simplify",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
        "@spirv_headers//:spirv_common_headers",
        "@spirv_headers//:spirv_cpp11_headers",
    ],
)

# The pinned clang compiles the math library, whichever compiler builds the rest. The build
# environment has its Python beside it.
genrule(
    name = "compiled_library",
    srcs = glob(["library/*.*"]),
    outs = ["compiled_library.cc"],
    cmd = "clang=$$(realpath $(location @qptr_clang//:clang)) && " +
          "$$(dirname $$clang)/python -B $(location library/embed.py) $$clang $@",
    tools = ["@qptr_clang//:clang"],
)
