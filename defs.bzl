"""The qptr_legalize rule."""

# Clang's target for each kind of source that it compiles.
_TARGETS = {
    "c": "spirv64-intel",
    "cc": "spirv64-intel",
    "cl": "spirv64",
    "cpp": "spirv64-intel",
}

def _stem(src):
    """The source's path in its package, without the extension of a module or of source code."""
    repository = "../{}/".format(src.owner.workspace_name)
    path = src.short_path.removeprefix(repository).removeprefix(src.owner.package + "/")
    if src.extension in _TARGETS:
        return path.removesuffix("." + src.extension)
    return path.removesuffix(".spvasm").removesuffix(".spv")

def _default_clang(srcs):
    """Only a target that names source code depends on the pinned clang, and so installs it."""
    if any([src.name.rpartition(".")[2] in _TARGETS for src in srcs]):
        return Label("@qptr_clang//:clang")
    return None

def _compile(ctx, src):
    """Returns the Kernel module that clang makes of `src`."""
    clang = ctx.executable.clang or ctx.executable._default_clang
    if not clang:
        fail('to compile {}, set clang = "@qptr_clang//:clang"'.format(src.short_path))
    if not ctx.attr.target_env:
        fail('to convert {}, set target_env, such as to "vulkan1.2"'.format(src.short_path))
    kernel = ctx.actions.declare_file("{}.kernels/{}.spv".format(ctx.label.name, _stem(src)))
    arguments = ctx.actions.args().add_all(["--no-default-config", "-nostdlibinc", "-O2"])
    arguments.add("--target=" + _TARGETS[src.extension])
    arguments.add_all([".", ctx.bin_dir.path], before_each = "-iquote")
    arguments.add_all(ctx.attr.copts).add("-c", src).add("-o", kernel)
    ctx.actions.run(
        executable = clang,
        arguments = [arguments],
        inputs = [src] + ctx.files.hdrs,
        outputs = [kernel],
        mnemonic = "QptrCompile",
        progress_message = "Compiling %{input} to SPIR-V",
    )
    return kernel

def _legalize(ctx, module, stem):
    """Returns the files that qptr makes of `module`."""
    outputs = [ctx.actions.declare_file("{}/{}.spv".format(ctx.label.name, stem))]
    arguments = ctx.actions.args().add("legalize").add(module).add("-o", outputs[0])
    arguments.add("--interface", ctx.attr.interface)
    if ctx.attr.target_env:
        arguments.add("--target-env", ctx.attr.target_env)
    if ctx.attr.reflection:
        outputs.append(ctx.actions.declare_file("{}/{}.json".format(ctx.label.name, stem)))
        arguments.add("--reflection", outputs[1])
    arguments.add_all(ctx.attr.flags)
    ctx.actions.run(
        executable = ctx.executable.qptr,
        arguments = [arguments],
        inputs = [module],
        outputs = outputs,
        mnemonic = "QptrLegalize",
        progress_message = "Legalizing %{input}",
    )
    return outputs

def _qptr_legalize_impl(ctx):
    outputs = []
    for src in ctx.files.srcs:
        module = _compile(ctx, src) if src.extension in _TARGETS else src
        outputs += _legalize(ctx, module, _stem(src))
    return DefaultInfo(files = depset(outputs), runfiles = ctx.runfiles(outputs))

qptr_legalize = rule(
    doc = "Legalizes each source, in an action of its own, into NAME/SOURCE.spv.",
    implementation = _qptr_legalize_impl,
    attrs = {
        "clang": attr.label(
            allow_files = True,
            cfg = "exec",
            doc = "The compiler of source code. By default the pinned clang.",
            executable = True,
        ),
        "copts": attr.string_list(doc = "More flags for clang, after -O2."),
        "flags": attr.string_list(doc = "More flags for `qptr legalize`."),
        "hdrs": attr.label_list(allow_files = True, doc = "The files that source code includes."),
        "interface": attr.string(
            default = "keep",
            doc = "Whether buffers keep their declared types.",
            values = ["keep", "recover"],
        ),
        "qptr": attr.label(
            allow_files = True,
            cfg = "exec",
            default = "//cli:qptr",
            doc = "The command to run.",
            executable = True,
        ),
        "reflection": attr.bool(doc = "Whether to write NAME/SOURCE.json too."),
        "srcs": attr.label_list(
            allow_files = True,
            doc = "Binary modules, assembly, or kernels in C, C++ or OpenCL C.",
            mandatory = True,
        ),
        "target_env": attr.string(doc = "Such as vulkan1.2. By default the oldest that fits."),
        "_default_clang": attr.label(
            allow_files = True,
            cfg = "exec",
            default = _default_clang,
            executable = True,
        ),
    },
)
