load("//api:version.bzl", "VERSION")

exports_files(["LICENSE"])

# A relocatable archive of the command, the libraries and their headers.
genrule(
    name = "package",
    srcs = [
        "LICENSE",
        "//packaging:contents",
    ],
    outs = ["qptr-{}-linux-x86_64.tar.gz".format(VERSION)],
    # The build environment has its Python beside its compiler.
    cmd = "$$(dirname $(CC))/python -B $(location //packaging:archive.py) {} $@ $(SRCS)".format(VERSION),
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
    tools = ["//packaging:archive.py"],
)

# ./bazelw run //:install -- PREFIX
sh_binary(
    name = "install",
    srcs = ["//packaging:install.sh"],
    data = [":package"],
    env = {"QPTR_ARCHIVE": "$(rootpath :package)"},
)
