TEST_PROGRAMS += $(BUILD)/tests/judge-values

$(BUILD)/tests/judge-values: $(BUILD)/obj/tests/types/judge_values.o $(BUILD)/libbactrian.a
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@
