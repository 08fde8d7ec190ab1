# The library in a form whose rules for agents can be switched off.
GRANT_RULE_SOURCES := $(shell grep -l 'BT_GRANT_RULE[^_S]' $(filter taint/% policy/% runtime/agent/%,$(LIBRARY_SOURCES)))
TEST_PROGRAMS += $(if $(SANITIZE),,$(BUILD)/tests/libbactrian-mutable.so)

$(BUILD)/tests/libbactrian-mutable.so: $(patsubst %.c,$(BUILD)/obj/mutable/%.o,$(GRANT_RULE_SOURCES)) \
  $(call objects_of,$(filter-out $(GRANT_RULE_SOURCES),$(LIBRARY_SOURCES)))
	@mkdir -p $(@D)
	@$(CC) -shared -Wl,-z,nodelete $(ALL_LDFLAGS) $^ $(LIBS) -o $@
