# The launcher is static, so that it starts quickly and needs nothing from the host's file system.
LAUNCHER_SOURCES := $(filter-out %/write_filters.c,$(wildcard sandbox/program/*.c)) \
  $(addprefix sandbox/,folder_index.c git_config.c glob.c launch.c message.c protected.c references.c search.c tree.c) \
  base/buffer.c base/status.c base/thread.c

$(BUILD)/sandbox/launcher: $(call plain_objects_of,$(LAUNCHER_SOURCES))
	@mkdir -p $(@D)
	@$(CC) -static-pie -s $(PLAIN_LDFLAGS) $^ -pthread -o $@

$(BUILD)/sandbox/write_filters: $(call plain_objects_of,sandbox/program/write_filters.c)
	@mkdir -p $(@D)
	@$(CC) $(PLAIN_LDFLAGS) $^ $(shell pkg-config --libs libseccomp) -o $@

$(BUILD)/sandbox/%.bpf: $(BUILD)/sandbox/write_filters
	@$< $* > $@

$(call plain_objects_of,sandbox/program/command.c): \
  $(patsubst %,$(BUILD)/sandbox/%.bpf,usual tracing witness unix_sockets group_signals no_namespaces)
$(call plain_objects_of,sandbox/program/verifier.c): sandbox/program/verifier.bash
$(call objects_of,sandbox/process.c): $(BUILD)/sandbox/launcher

.PHONY: bench-sandbox
BENCHMARKS += bench-sandbox
bench-sandbox: all
	$(PYTHON) bench/sandbox.py
