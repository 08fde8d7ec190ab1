# shellcheck shell=bash
# The database, and the browser that the approval page is tested in.
need_packages postgresql chromium fonts-dejavu-core strace time
need_python playwright
