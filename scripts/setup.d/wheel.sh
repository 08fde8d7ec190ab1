# shellcheck shell=bash
# For `make wheel`, and for the test that runs the wheel in a root with nothing but Python.
need_packages patchelf binutils bubblewrap
need_python auditwheel
