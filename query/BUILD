package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "flat_kernel",
    srcs = ["flat_kernel.cc"],
    hdrs = ["flat_kernel.h"],
    deps = [
        "//analyze",
        "//kernel",
        "//legalize",
        "//qptr",
        "//simplify",
    ],
)
