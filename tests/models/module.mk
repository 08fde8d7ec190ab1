TEST_PROGRAMS += $(BUILD)/tests/model-driver $(BUILD)/tests/fake-llama-server

$(BUILD)/tests/model-driver: $(BUILD)/obj/tests/models/driver.o $(BUILD)/libbactrian.a
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/tests/fake-llama-server: $(call plain_objects_of,tests/models/fake_llama_server.c)
	@mkdir -p $(@D)
	@$(CC) -static-pie $(PLAIN_LDFLAGS) $^ -o $@
