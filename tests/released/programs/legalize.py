"""Legalizes a module through the C API and ctypes: legalize.py LIBRARY IN OUT."""

import ctypes
import sys
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

# The result and arguments of each function used, as qptr_c.h declares them.
SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "qptr_options_create": (c_void_p, []),
    "qptr_options_destroy": (None, [c_void_p]),
    "qptr_options_set_target_env": (c_int, [c_void_p, c_char_p]),
    "qptr_legalize_bytes": (c_void_p, [c_char_p, c_size_t, c_void_p]),
    "qptr_result_destroy": (None, [c_void_p]),
    "qptr_result_ok": (c_int, [c_void_p]),
    "qptr_result_words": (c_void_p, [c_void_p]),
    "qptr_result_word_count": (c_size_t, [c_void_p]),
    "qptr_result_diagnostic_count": (c_size_t, [c_void_p]),
    "qptr_result_diagnostic": (c_void_p, [c_void_p, c_size_t]),
    "qptr_diagnostic_message": (c_char_p, [c_void_p]),
}


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def legalize(qptr: ctypes.CDLL, module: bytes, target_env: str) -> bytes:
    """Returns the valid module, or raises ValueError with the diagnostics."""
    options, result = qptr.qptr_options_create(), None
    try:
        if not qptr.qptr_options_set_target_env(options, target_env.encode()):
            raise ValueError(f"there is no target environment {target_env}")
        result = qptr.qptr_legalize_bytes(module, len(module), options)
        if not qptr.qptr_result_ok(result):
            messages = [
                qptr.qptr_diagnostic_message(qptr.qptr_result_diagnostic(result, index))
                for index in range(qptr.qptr_result_diagnostic_count(result))
            ]
            raise ValueError(b"\n".join(messages).decode(errors="replace"))
        size = 4 * qptr.qptr_result_word_count(result)
        return ctypes.string_at(qptr.qptr_result_words(result), size)
    finally:
        qptr.qptr_result_destroy(result)
        qptr.qptr_options_destroy(options)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        legal = legalize(load(sys.argv[1]), Path(sys.argv[2]).read_bytes(), "vulkan1.2")
        Path(sys.argv[3]).write_bytes(legal)
    except (OSError, ValueError) as error:
        sys.exit(str(error))
