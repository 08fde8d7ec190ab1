# The probe is static, so that it can run in a jail with no files.
$(BUILD)/tests/sandbox_probe: $(call plain_objects_of,tests/sandbox/probe.c)
	@mkdir -p $(@D)
	@$(CC) -static $^ -pthread -o $@

$(BUILD)/tests/test_sandbox: | $(BUILD)/tests/sandbox_probe
TEST_PROGRAMS += $(BUILD)/tests/sandbox_probe

$(BUILD)/tests/older_kernel.so: tests/sandbox/older_kernel.c
	@mkdir -p $(@D)
	@$(CC) $(PLAIN_CFLAGS) -shared $< -o $@

TEST_PROGRAMS += $(BUILD)/tests/older_kernel.so
