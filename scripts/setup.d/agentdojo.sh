# shellcheck shell=bash
# The benchmark, as its authors publish it.
need_python agentdojo
