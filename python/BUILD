load("//api:version.bzl", "VERSION")

# nanobind can use Python's stable ABI only from 3.12 on, so 3.11 has an extension of its own. Each
# Python takes the first name that it knows.
EXTENSIONS = {
    "abi3": "_core.abi3.so",
    "cp311": "_core.cpython-311-x86_64-linux-gnu.so",
}

[
    cc_library(
        name = "nanobind_" + abi,
        srcs = ["@qptr_nanobind//:nanobind/src/nb_combined.cpp"],
        copts = [
            "-O1",
            "-fno-strict-aliasing",
            "-w",
        ],
        defines = ["NB_COMPACT_ASSERTIONS"],
        linkstatic = True,
        deps = [
            "@qptr_nanobind//:headers",
            "@qptr_python_{}//:headers".format(abi),
        ],
    )
    for abi in EXTENSIONS
]

# As in //packaging, each has a private standard library.
[
    cc_binary(
        name = name,
        srcs = [
            "core.cc",
            "keywords.h",
            "objects.h",
            "solvers.h",
        ],
        additional_linker_inputs = ["exports.lds"],
        linkopts = [
            "-static-libstdc++",
            "-Wl,--version-script=$(location exports.lds)",
        ],
        linkshared = True,
        deps = [
            ":nanobind_" + abi,
            "//api:analysis",
            "//api:execution",
            "//api:pipeline",
        ],
    )
    for abi, name in EXTENSIONS.items()
]

# The platform is the oldest that has the libstdc++ of GCC 12. make_wheel.py checks it.
genrule(
    name = "wheel",
    srcs = EXTENSIONS.values() + [
        "METADATA.in",
        "qptr/py.typed",
        "//:LICENSE",
        "//packaging:licenses_of_dependencies",
    ] + glob([
        "licenses/*",
        "qptr/*.py",
        "qptr/*.pyi",
    ]),
    outs = ["qptr-{}-cp311-abi3-manylinux_2_35_x86_64.whl".format(VERSION)],
    # The build environment has its Python beside its compiler.
    cmd = "SOURCE_DATE_EPOCH=0 PYTHONPATH=$$(dirname $(location //packaging:archive.py)) " +
          "$$(dirname $(CC))/python -B $(location make_wheel.py) $@ $(SRCS)",
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
    tools = [
        "make_wheel.py",
        "//packaging:archive.py",
    ],
)
