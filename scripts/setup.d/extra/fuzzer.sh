# shellcheck shell=bash
# libFuzzer, for `make fuzz`. The tests replay the corpus without it.
need_packages clang libclang-rt-dev
