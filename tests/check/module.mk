TEST_PROGRAMS += $(BUILD)/tests/print-grammar

$(BUILD)/tests/print-grammar: $(BUILD)/obj/tests/check/print_grammar.o $(BUILD)/libbactrian.a
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@
