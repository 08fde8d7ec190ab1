TEST_PROGRAMS += $(BUILD)/tests/disk-faults.so
$(BUILD)/tests/disk-faults.so: tests/runtime/disk_faults.c
	@mkdir -p $(@D)
	@$(CC) -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra -fPIC -shared $< -o $@
