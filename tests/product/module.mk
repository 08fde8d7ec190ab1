TEST_PROGRAMS += $(BUILD)/tests/host
$(BUILD)/tests/host: $(BUILD)/obj/tests/product/host.o $(BUILD)/libbactrian.so
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) $^ -Wl,-rpath,'$$ORIGIN/..' -o $@
