SOURCES = [
    "histogram.cl",
    "list.c",
    "shapes.cc",
    "smooth.c",
]

exports_files(SOURCES + ["clang_lines.py"])

# They run when the script does, so qptr is not built a second time as a build tool.
TOOLS = {
    "CLANG": "@qptr_clang//:clang",
    "CLANG_LINES": ":clang_lines.py",
    "LAVAPIPE": "@vulkan//:lavapipe",
    "QPTR": "//cli:qptr",
    "RUN_KERNEL": "//examples/host:run_kernel",
}

ENV = {name: "$(rootpath {})".format(tool) for name, tool in TOOLS.items()}

sh_binary(
    name = "run",
    srcs = ["run.sh"],
    data = TOOLS.values(),
    env = ENV,
)

sh_test(
    name = "recipes_test",
    size = "small",
    srcs = ["recipes_test.sh"],
    data = SOURCES + TOOLS.values() + [
        "run.sh",
        "//:README.md",
    ],
    # Lavapipe leaks a little for each shader.
    env = ENV | {"ASAN_OPTIONS": "detect_leaks=0"},
)
