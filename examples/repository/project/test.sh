#!/bin/sh
# TODO: test the default name
[ "$(sh greet.sh Emma)" = "Hello, Emma" ] && echo "1 test passed"
