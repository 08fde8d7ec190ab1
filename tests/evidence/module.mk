# The program that checks generated plans. Its second form has an interpreter whose rules can be switched off.
EVIDENCE_OBJECTS := $(call objects_of,$(wildcard tests/evidence/*.c))
MUTABLE_OBJECTS := $(patsubst %.c,$(BUILD)/obj/mutable/%.o,$(filter-out interpreter/syntax/% interpreter/check/%,\
  $(call sources_in,interpreter)))
TEST_PROGRAMS += $(BUILD)/tests/evidence $(BUILD)/tests/evidence-mutable

$(BUILD)/obj/mutable/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -O1 -DBT_MUTABLE_RULES -MMD -MP -c $< -o $@

$(BUILD)/tests/evidence: $(EVIDENCE_OBJECTS) $(BUILD)/libbactrian.a
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/tests/evidence-mutable: $(EVIDENCE_OBJECTS) $(MUTABLE_OBJECTS) $(BUILD)/libbactrian.a
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@
