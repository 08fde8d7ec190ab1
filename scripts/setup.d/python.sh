# shellcheck shell=bash
# What the quick tests need.
need_packages libcmocka-dev lua5.4 git curl openssl patch python3
need_python pytest pytest-xdist pytest-timeout pydantic
need_python anthropic
need_python openai jsonschema openapi-spec-validator markdown-it-py linkify-it-py pyyaml
need_packages openssl iproute2 poppler-utils antiword tzdata
need_python python-docx openpyxl xlwt reportlab
command -v node >/dev/null || need_packages nodejs
need_python opentelemetry-proto opentelemetry-sdk
