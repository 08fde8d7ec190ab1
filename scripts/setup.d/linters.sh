# shellcheck shell=bash
need_packages clang-format clang-tidy shellcheck lua-check
need_python ruff mypy
need_python gguf # for the types of what scripts/convert_model.py imports
