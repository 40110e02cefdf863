package(default_visibility = ["//visibility:public"])

INTERNAL_HEADERS = [
    "capabilities.h",
    "decoration_groups.h",
    "default_values.h",
    "draft.h",
    "entry_interface.h",
    "flat_addresses.h",
    "function_builder.h",
    "grammar_tables.h",
    "huge_pages.h",
    "id_scanner.h",
    "keywords.h",
    "member_qualifiers.h",
    "number_text.h",
    "op_table.h",
    "operands.h",
    "positions.h",
    "prefetch.h",
    "scaled_index.h",
    "scans.h",
    "source_lines.h",
    "storage_only.h",
    "structure.h",
    "structure_checker.h",
    "structure_rules.h",
    "usual_forms.h",
]

cc_library(
    name = "qptr",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "generate_*.cc",
        ],
    ) + ["grammar_tables.cc"] + INTERNAL_HEADERS,
    hdrs = glob(
        ["*.h"],
        exclude = INTERNAL_HEADERS,
    ) + ["op.h"],
    textual_hdrs = ["named_operands.inc"],
    deps = [
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:fixed_array",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/hash",
        "@com_google_absl//absl/strings",
        "@spirv_headers//:spirv_common_headers",
        "@spirv_headers//:spirv_cpp11_headers",
    ],
)

# For qptr's own folders.
cc_library(
    name = "internal",
    hdrs = INTERNAL_HEADERS,
    visibility = [
        "//:__subpackages__",
    ],
    deps = [":qptr"],
)

cc_test(
    name = "qptr_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":internal",
        ":qptr",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
        "@spirv_tools",
    ],
)

cc_binary(
    name = "generate_grammar",
    srcs = ["generate_grammar.cc"],
    visibility = ["//visibility:private"],
    deps = ["@nlohmann_json//:json"],
)

# The extended instruction sets are in the order of grammar::SetGrammar.
GRAMMARS = [
    "@spirv_headers//:spirv_core_grammar_unified1",
    "qptr.grammar.json",
    "@spirv_headers//:spirv_glsl_grammar_unified1",
    "@spirv_headers//:spirv_opencl_grammar_unified1",
    "@spirv_headers//:spirv_ext_inst_debuginfo_grammar_unified1",
    "@spirv_headers//:spirv_ext_inst_opencl_debuginfo_100_grammar_unified1",
    "@spirv_headers//:spirv_ext_inst_nonsemantic_shader_debuginfo_100_grammar_unified1",
]

genrule(
    name = "grammar_tables",
    srcs = GRAMMARS,
    outs = [
        "op.h",
        "grammar_tables.cc",
    ],
    cmd = "$(location :generate_grammar) $(OUTS) " +
          " ".join(["$(location {})".format(grammar) for grammar in GRAMMARS]),
    tools = [":generate_grammar"],
    visibility = ["//visibility:private"],
)

cc_binary(
    name = "generate_named_operands",
    srcs = ["generate_named_operands.cc"],
    visibility = ["//visibility:private"],
    deps = ["@nlohmann_json//:json"],
)

genrule(
    name = "named_operands",
    srcs = GRAMMARS[:2],
    outs = ["named_operands.inc"],
    cmd = "$(location :generate_named_operands) $@ $(SRCS)",
    tools = [":generate_named_operands"],
    visibility = ["//visibility:private"],
)
