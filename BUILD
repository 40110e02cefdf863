load("//api:version.bzl", "VERSION")

exports_files([
    "LICENSE",
    "README.md",
])

# The layers. A released target is open to every workspace, but not to the folders that must do
# without it. The other targets list their users.

# These need only the IR.
package_group(
    name = "may_use_analyze",
    packages = [
        "-//audit",
        "-//io",
        "-//kernel",
        "-//lower",
        "-//qptr",
        "-//structure",
        "public",
    ],
)

# Nor may the other stages use it.
package_group(
    name = "may_use_legalize",
    packages = [
        "-//analyze",
        "-//audit",
        "-//checks",
        "-//io",
        "-//kernel",
        "-//lift",
        "-//lower",
        "-//qptr",
        "-//simplify",
        "-//structure",
        "public",
    ],
)

# Only the ways in put the stages together.
package_group(
    name = "may_use_any_stage",
    packages = [
        "-//analyze",
        "-//audit",
        "-//checks",
        "-//interpret",
        "-//io",
        "-//kernel",
        "-//legalize",
        "-//lift",
        "-//lower",
        "-//qptr",
        "-//query",
        "-//report",
        "-//simplify",
        "-//structure",
        "public",
    ],
)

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
