load("//api:version.bzl", "VERSION")

package(default_visibility = ["//:__pkg__"])

exports_files([
    "archive.py",
    "install.sh",
])

# The build's standard library is newer than most systems', so each binary has a private copy.
# The version scripts hide it, and with it every symbol that is not the API.
LINK_OPTIONS = ["-static-libstdc++"]

# The C++ ABI may change with each minor version.
CXX_LIBRARY = "libqptr_cxx.so." + VERSION.rpartition(".")[0]

cc_binary(
    name = "qptr",
    additional_linker_inputs = ["exports_none.lds"],
    linkopts = LINK_OPTIONS + ["-Wl,--version-script=$(location exports_none.lds)"],
    deps = ["//cli:main"],
)

[
    cc_binary(
        name = name,
        additional_linker_inputs = [exports],
        linkopts = LINK_OPTIONS + [
            "-Wl,-soname," + name,
            "-Wl,--version-script=$(location {})".format(exports),
        ],
        linkshared = True,
        visibility = [
            "//:__pkg__",
            "//tests/released:__pkg__",
        ],
        # The C API is always linked, and uses all of the C++ one.
        deps = ["//api:qptr_c"],
    )
    for name, exports in [
        ("libqptr.so.1", "exports_c.lds"),
        (CXX_LIBRARY, "exports_cxx.lds"),
    ]
]

filegroup(
    name = "licenses_of_dependencies",
    srcs = glob(["licenses/*"]),
    visibility = ["//python:__pkg__"],
)

filegroup(
    name = "contents",
    srcs = [
        "libqptr.so.1",
        "licenses_of_dependencies",
        "qptr",
        "qptr.pc.in",
        "qptrConfig.cmake.in",
        "qptrConfigVersion.cmake.in",
        CXX_LIBRARY,
        "//api:public_headers",
        "//examples/kernels:clang_lines.py",
    ],
)
