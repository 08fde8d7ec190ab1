# make            build/bactrian and build/libbactrian.{a,so}
# make demo       the inbox assistant, on a real model
# make test       the quick tests          make test-all   those and the heavy real parts
# make lint       every linter             make bench      every benchmark
# make install    under PREFIX             make fuzz       every fuzz target, for FUZZ_SECONDS each
# make wheel      a wheel, in dist/        make test-oldest   with clang and the oldest libraries supported
# SANITIZE=1 builds under ASan and UBSan, and SANITIZE=thread under ThreadSanitizer.
# A folder adds its own rules in a module.mk.

VERSION := $(shell sed -n 's/^\#define BT_VERSION "\(.*\)"/\1/p' base/version.h)
SONAME := libbactrian.so.0
export BACTRIAN_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bactrian
PYTHON := $(BACTRIAN_CACHE)/venv/bin/python

CFLAGS ?= -O2 -g
ifeq ($(SANITIZE),1)
BUILD ?= build/asan
SANITIZER_FLAGS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else ifeq ($(SANITIZE),fuzz)
BUILD ?= build/fuzz
CC := clang
SANITIZER_FLAGS := -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
else ifeq ($(SANITIZE),thread)
BUILD ?= build/tsan
SANITIZER_FLAGS := -O1 -fsanitize=thread
else
BUILD ?= build
FORTIFY_FLAGS := -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
endif
export BACTRIAN_BUILD := $(abspath $(BUILD))

PACKAGES := jansson lua5.4 sqlite3 libsodium libseccomp libutf8proc
# These are opened on first use (base/dynlib.h), so only their headers are needed here.
LAZY_PACKAGES := libcurl libpq libmicrohttpd icu-i18n uchardet libpcre2-8 glib-2.0 libzstd
# Only the parsers of documents link these (tools/content/module.mk).
LAZY_PACKAGES += gmime-3.0 libzip libxml-2.0
PACKAGE_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) $(LAZY_PACKAGES) 2>/dev/null))
LIBS := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lm -pthread
# The command takes static copies where there are any, which saves a millisecond at each start.
# STATIC=0 links it to the shared ones, as a distribution would want.
STATIC ?= $(if $(SANITIZE),0,1)
LIBRARY_FOLDERS := $(patsubst -L%,%,$(filter -L%,$(LIBS)))
static_copy = $(or $(firstword $(wildcard $(LIBRARY_FOLDERS:%=%/lib$(1:-l%=%).a))),$(filter /%,$(shell $(CC) -print-file-name=lib$(1:-l%=%).a)),$(1))
COMMAND_LIBS = $(if $(filter 1,$(STATIC)),$(foreach flag,$(LIBS),$(if $(filter-out -lm -ldl -lpthread,$(filter -l%,$(flag))),$(call static_copy,$(flag)),$(flag))),$(LIBS))

SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -I. -Iinclude $(PACKAGE_FLAGS) -DBT_BUILD_DIR='"$(BUILD)"'
# Embedded programs run confined, where a sanitizer's runtime cannot, so they take PLAIN_CFLAGS.
PLAIN_CFLAGS = $(SOURCE_FLAGS) -Wall -Wextra $(if $(CI),-Werror) -fPIC -fvisibility=hidden \
  -fstack-protector-strong -fstack-clash-protection -ffunction-sections -fdata-sections \
  $(FORTIFY_FLAGS) $(CPPFLAGS) $(CFLAGS)
ALL_CFLAGS = $(PLAIN_CFLAGS) $(SANITIZER_FLAGS)
PLAIN_LDFLAGS = -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed,--gc-sections $(LDFLAGS)
ALL_LDFLAGS = $(PLAIN_LDFLAGS) $(SANITIZER_FLAGS)

# Sources under a folder called program/ belong to an embedded program and not to the library.
sources_in = $(sort $(shell find $(wildcard $(1)) /dev/null -name '*.c' -not -path '*/program/*'))
objects_of = $(1:%.c=$(BUILD)/obj/%.o)
plain_objects_of = $(1:%.c=$(BUILD)/$(if $(SANITIZER_FLAGS),plain,obj)/%.o)
LIBRARY_SOURCES := $(call sources_in,base taint interpreter policy sandbox model planner quarantine tools runtime)
FRONT_SOURCES := $(call sources_in,cli server)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))

.PHONY: all clean test test-all run-tests run-heavy-tests test-threads run-thread-tests unit-tests lint format bench
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BUILD)/libbactrian.a $(BUILD)/libbactrian.so $(BUILD)/bactrian

# A module.mk may add to TEST_PROGRAMS (built before the tests) and BENCHMARKS (phony targets).
include $(wildcard */module.mk */*/module.mk)

# A compiler cache does not see the files that an object embeds, so their checksum goes among its flags.
embedded_files = $(filter-out %.c %.h,$^)
embedded_flag = $(if $(embedded_files),-DBT_EMBEDDED_SUM=$(firstword $(shell cat $(embedded_files) | cksum)))

# Before anything is compiled, a library that is missing or too old is named.
$(BUILD)/libraries-checked: scripts/check-libraries
	@mkdir -p $(@D)
	@$< && touch $@

$(BUILD)/obj/%.o: %.c | $(BUILD)/libraries-checked
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(embedded_flag) -MMD -MP -c $< -o $@

$(BUILD)/plain/%.o: %.c | $(BUILD)/libraries-checked
	@mkdir -p $(@D)
	$(CC) $(PLAIN_CFLAGS) $(embedded_flag) -MMD -MP -c $< -o $@

$(BUILD)/libbactrian.a: $(call objects_of,$(LIBRARY_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/libbactrian.so: $(call objects_of,$(LIBRARY_SOURCES))
	@$(CC) -shared -Wl,-soname,$(SONAME),-z,nodelete $(ALL_LDFLAGS) $^ $(LIBS) -o $@
	@$(carry_libraries)
	@ln -sf libbactrian.so $(BUILD)/$(SONAME)

$(BUILD)/bactrian: $(call objects_of,$(FRONT_SOURCES)) $(BUILD)/libbactrian.a
	@$(CC) -pie $(ALL_LDFLAGS) $^ $(COMMAND_LIBS) -o $@
	@$(carry_libraries)

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libbactrian.a
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -lcmocka -o $@

# The set-up may install the compiler and libraries, so the build happens in a second make.
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
test:
	@scripts/setup build python
	@$(MAKE) --no-print-directory -s $(JOBS) run-tests

test-all: test
	@scripts/setup all
	@$(MAKE) --no-print-directory -s $(JOBS) run-heavy-tests

# The parts that run on many threads, under ThreadSanitizer.
test-threads:
	@scripts/setup build python
	@$(MAKE) --no-print-directory -s $(JOBS) SANITIZE=thread run-thread-tests

run-thread-tests: all $(BUILD)/tests/test_library $(BUILD)/tests/test_journal $(BUILD)/tests/test_threads \
  $(BUILD)/tests/disk-faults.so
	$(BUILD)/tests/test_library && $(BUILD)/tests/test_journal && $(BUILD)/tests/test_threads
	$(PYTHON) -m pytest -n 2 -m 'not heavy' tests/server/test_runs.py tests/server/test_chat.py tests/server/planning/test_terms.py tests/runtime/test_questions.py \
	  tests/runtime/test_call_each.py tests/guard/test_guard_routes.py

unit-tests: $(UNIT_TESTS)
	@for program in $^; do $$program || exit 1; done

run-tests: all unit-tests $(TEST_PROGRAMS)
	$(PYTHON) -m pytest -n 2 -m 'not heavy'

run-heavy-tests: all $(UNIT_TESTS) $(TEST_PROGRAMS)
	$(PYTHON) -m pytest -n 2 --dist loadfile -m heavy

lint format:
	@scripts/setup build python linters
	@SOURCE_FLAGS='$(subst ','\'',$(SOURCE_FLAGS))' scripts/$@

bench:
	@scripts/setup all
	@$(MAKE) --no-print-directory -s $(JOBS) all
	@for name in $(BENCHMARKS); do $(MAKE) --no-print-directory -s $$name || exit 1; done

clean:
	rm -rf build

-include $(shell find $(wildcard $(BUILD)/obj $(BUILD)/plain) /dev/null -name '*.d')
