# shellcheck shell=bash
# The inbox example's tools are in Python. The demo itself fetches a model if it needs one.
need_packages python3
