# shellcheck shell=bash
need_packages clang-format clang-tidy shellcheck lua-check
need_python ruff mypy
"$ROOT/scripts/setup" typescript
need_python gguf # for the types of what scripts/convert_model.py imports
