# shellcheck shell=bash
need_packages clang-format clang-tidy shellcheck lua-check
need_python ruff mypy
