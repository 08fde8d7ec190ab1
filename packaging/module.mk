PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
fill_in = sed -e 's|@PREFIX@|$(PREFIX)|g; s|@LIBDIR@|$(LIBDIR)|g; s|@VERSION@|$(VERSION)|g; s|@PACKAGES@|$(PACKAGES)|g'

# The installed archive is one object in which only the public symbols are global.
$(BUILD)/public/libbactrian.a: $(call objects_of,$(LIBRARY_SOURCES))
	@mkdir -p $(@D)
	@$(LD) -r $^ -o $(@D)/bactrian.o
	@objcopy --localize-hidden --strip-debug $(@D)/bactrian.o
	@rm -f $@
	@$(AR) qcs $@ $(@D)/bactrian.o

.PHONY: install
install: all $(BUILD)/public/libbactrian.a
	install -D -m 755 $(BUILD)/bactrian '$(DESTDIR)$(PREFIX)/bin/bactrian'
	install -D -m 644 include/bactrian.h '$(DESTDIR)$(PREFIX)/include/bactrian.h'
	install -D -m 644 $(BUILD)/public/libbactrian.a '$(DESTDIR)$(LIBDIR)/libbactrian.a'
	install -D -m 644 $(BUILD)/libbactrian.so '$(DESTDIR)$(LIBDIR)/libbactrian.so.$(VERSION)'
	ln -sf libbactrian.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libbactrian.so'
	$(fill_in) packaging/bactrian.pc.in | install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/bactrian.pc'
	$(fill_in) packaging/bactrian.1.in | install -D -m 644 /dev/stdin '$(DESTDIR)$(PREFIX)/share/man/man1/bactrian.1'
	install -D -m 644 packaging/completion.bash '$(DESTDIR)$(PREFIX)/share/bash-completion/completions/bactrian'

# With CARRY=1, each dynamically linked program takes copies of its libraries into $(BUILD)/libraries.
# CARRY_FROM names a folder to look in before the system's, which the tests' programs then use as it is.
ifeq ($(CARRY),1)
carry_libraries = $(PYTHON) packaging/carry.py adopt $(BUILD)/libraries $@
$(BUILD)/obj/base/carried.o: ALL_CFLAGS += -DBT_CARRIES_LIBRARIES
ALL_LDFLAGS += -Wl,-rpath,'$$ORIGIN/libraries'$(CARRY_FROM:%=:%)
endif

# The copies are taken afresh, so that a wheel has the system's latest fixes. Linking again takes them.
# The embedded programs are named, since make does not link one again merely because it is missing.
WHEEL_BUILD := build/wheel
WHEEL_PRODUCTS := $(WHEEL_BUILD)/bactrian $(WHEEL_BUILD)/libbactrian.so
WHEEL_EMBEDDED = $(PARSERS:$(BUILD)/%=$(WHEEL_BUILD)/%) $(WHEEL_BUILD)/bactrian-proxy
WHEEL_OPTIONS = --no-print-directory -s $(JOBS) SANITIZE= CARRY=1 BUILD=$(WHEEL_BUILD) LDFLAGS='$(LDFLAGS) -s'
DIST ?= dist
.PHONY: wheel
wheel:
	@scripts/setup build wheel
	@rm -rf $(WHEEL_PRODUCTS) $(WHEEL_EMBEDDED) $(WHEEL_BUILD)/libraries
	@$(MAKE) $(WHEEL_OPTIONS) $(WHEEL_EMBEDDED)
	@$(MAKE) $(WHEEL_OPTIONS) $(WHEEL_PRODUCTS)
	@$(PYTHON) packaging/carry.py finish $(WHEEL_BUILD)/libraries >$(WHEEL_BUILD)/platform-tag
	@BACTRIAN_WHEEL_BUILD=$(abspath $(WHEEL_BUILD)) $(PYTHON) -m pip wheel --quiet --disable-pip-version-check \
	  --no-deps --wheel-dir '$(DIST)' .
	@echo "$(DIST)/bactrian-$(VERSION)-py3-none-$$(cat $(WHEEL_BUILD)/platform-tag).whl"

# Built by clang, without a warning, against the oldest jansson and libcurl that are supported. The build
# carries them, since the jailed proxy would otherwise load the system's.
OLDEST := $(BACTRIAN_CACHE)/oldest/lib
.PHONY: test-oldest run-oldest-tests
test-oldest:
	@scripts/setup build python wheel extra/oldest
	@PKG_CONFIG_PATH=$(OLDEST)/pkgconfig CARRY_FROM=$(OLDEST) $(MAKE) --no-print-directory -s $(JOBS) \
	  CC=clang CFLAGS='-O0 -Werror' SANITIZE= CARRY=1 BUILD=build/oldest run-oldest-tests

run-oldest-tests: all unit-tests $(BUILD)/tests/model-driver $(BUILD)/tests/fake-llama-server $(BUILD)/tests/judge-values
	@ln -sfn ../libraries $(BUILD)/tests/libraries
	$(PYTHON) -m pytest -n 2 -m 'not heavy' tests/product/test_libraries.py tests/models tests/network tests/types \
	  tests/runtime/test_configuration.py
