#!/bin/sh
# The client that the conformance suite runs.    usage: conformance_client.sh BACTRIAN URL
set -e
printf 'mcp "s" { url = "%s" }\nallow { tool = "*" }\n' "$2" >bactrian.lua
"$1" trust
case $MCP_CONFORMANCE_SCENARIO in
  tools_call) echo 'return s.add_numbers{ a = 2, b = 3 }' ;;
  sse-retry) echo 'return s.test_reconnection{}' ;;
  *) echo 'return 1' ;;
esac >plan.lua
"$1" exec plan.lua
