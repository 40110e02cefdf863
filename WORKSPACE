workspace(name = "qptr")

load("//third_party:stand_ins.bzl", "qptr_stand_ins")

qptr_stand_ins()

load("//third_party:dependencies.bzl", "qptr_dependencies")

qptr_dependencies()

register_toolchains("@qptr_toolchain//:clang")
