# Python cannot load a sanitized library, so its tests use the plain one.
ifneq ($(SANITIZE),)
TEST_PROGRAMS += plain-library
.PHONY: plain-library
plain-library:
	@$(MAKE) --no-print-directory -s SANITIZE= BUILD=build build/libbactrian.so build/tests/libbactrian-mutable.so
endif
