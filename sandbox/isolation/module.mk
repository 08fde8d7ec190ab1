# The guest program is static: it also runs in other root file systems, and as a microVM's first process.
GUEST_SOURCES := $(wildcard sandbox/isolation/program/*.c) \
  sandbox/isolation/fields.c sandbox/isolation/link.c base/buffer.c base/status.c

$(BUILD)/bactrian-guest: $(call plain_objects_of,$(GUEST_SOURCES))
	@$(CC) -static-pie -s $(PLAIN_LDFLAGS) $^ -o $@

# These name no C library, so that they load beside any.
$(BUILD)/preload/%.so: sandbox/isolation/program/preload/%.c
	@mkdir -p $(@D)
	@$(CC) -O2 -fPIC -shared -nostdlib -s $< -o $@

$(call plain_objects_of,sandbox/isolation/program/relay.c): $(BUILD)/preload/stat_flags.so
$(call plain_objects_of,sandbox/isolation/program/main.c): $(BUILD)/preload/read_only_open.so
$(call plain_objects_of,sandbox/isolation/program/confine.c): $(BUILD)/sandbox/usual.bpf $(BUILD)/sandbox/unix_sockets.bpf
$(call objects_of,sandbox/isolation/driver.c): $(BUILD)/bactrian-guest
$(call objects_of,sandbox/isolation/image.c): sandbox/isolation/unpack-kernel.sh

# Takes requests for kept sandboxes, a line each, for the tests and the benchmark.
$(BUILD)/tests/kept_console: $(BUILD)/obj/tests/isolation/kept_console.o $(BUILD)/libbactrian.a
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@
TEST_PROGRAMS += $(BUILD)/tests/kept_console

BENCHMARKS += bench-isolation
.PHONY: bench-isolation
bench-isolation: all $(BUILD)/tests/kept_console
	$(PYTHON) bench/isolation.py
