#!/bin/sh
# TODO: greet in other languages
echo "Hello, ${1:-world}"
