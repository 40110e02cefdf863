"""The qptr_legalize rule."""

def _output_name(src):
    """The source's path in its package, with .spv in place of .spv or .spvasm."""
    repository = "../{}/".format(src.owner.workspace_name)
    path = src.short_path.removeprefix(repository).removeprefix(src.owner.package + "/")
    return path.removesuffix(".spvasm").removesuffix(".spv") + ".spv"

def _qptr_legalize_impl(ctx):
    outputs = []
    for src in ctx.files.srcs:
        output = ctx.actions.declare_file(ctx.label.name + "/" + _output_name(src))
        arguments = ctx.actions.args().add("legalize").add(src).add("-o", output)
        arguments.add("--interface", ctx.attr.interface)
        if ctx.attr.target_env:
            arguments.add("--target-env", ctx.attr.target_env)
        arguments.add_all(ctx.attr.flags)
        ctx.actions.run(
            executable = ctx.executable.qptr,
            arguments = [arguments],
            inputs = [src],
            outputs = [output],
            mnemonic = "QptrLegalize",
            progress_message = "Legalizing %{input}",
        )
        outputs.append(output)
    return DefaultInfo(files = depset(outputs), runfiles = ctx.runfiles(outputs))

qptr_legalize = rule(
    doc = "Legalizes each source, in an action of its own, into NAME/SOURCE.spv.",
    implementation = _qptr_legalize_impl,
    attrs = {
        "flags": attr.string_list(doc = "More flags for `qptr legalize`."),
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
        "srcs": attr.label_list(
            allow_files = True,
            doc = "Binary modules or assembly.",
            mandatory = True,
        ),
        "target_env": attr.string(doc = "Such as vulkan1.2. By default the oldest that fits."),
    },
)
