# shellcheck shell=bash
# The toolchains that are tried in the sandbox. Maven's plugins are served to it from Debian's builds.
need_packages maven default-jdk-headless libmaven-compiler-plugin-java libmaven-resources-plugin-java junit5
need_packages gdb chromium openssh-client python3-venv
command -v npm >/dev/null || need_packages nodejs npm
command -v go >/dev/null || need_packages golang-go
command -v cargo >/dev/null || need_packages cargo
need_python uv asyncssh
