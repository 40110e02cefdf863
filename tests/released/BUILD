# What works with 0.1.0 must go on working. Never change programs/ or files/.
#
# programs/ has that release's examples, with only the paths of the tutorial's headers changed.
# files/ has what its command wrote or read: IR text, a job and what `run` printed for it, a report,
# and the flags that --help listed.

package(default_testonly = True)

cc_binary(
    name = "legalize_c",
    srcs = ["programs/legalize.c"],
    deps = ["//api:qptr_c"],
)

cc_binary(
    name = "legalize_cpp",
    srcs = ["programs/legalize.cc"],
    deps = ["//api:qptr"],
)

cc_binary(
    name = "tutorial",
    srcs = glob([
        "programs/tutorial/*.cc",
        "programs/tutorial/*.h",
    ]),
    deps = [
        "//analyze",
        "//api:pipeline",
        "//legalize",
        "//qptr",
        "@com_google_absl//absl/strings",
    ],
)

sh_test(
    name = "released_test",
    size = "small",
    srcs = ["released_test.py"],
    data = glob([
        "files/*",
        "programs/**/*.spvasm",
    ]) + [
        "programs/legalize.py",
        ":legalize_c",
        ":legalize_cpp",
        ":tutorial",
        "//cli:qptr",
        "//packaging:libqptr.so.1",
    ],
)
