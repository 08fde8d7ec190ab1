# The jailed worker is static, since its jail has no files.
READER_SOURCES := quarantine/program/worker.c quarantine/message.c \
  $(addprefix model/,wire.c stream.c failure.c thinking.c) $(wildcard model/formats/*.c) \
  $(addprefix base/,buffer.c status.c text.c text_names.c system.c json.c json_keys.c json_memo.c json_read.c json_split.c json_write.c)

$(BUILD)/bactrian-reader: $(call plain_objects_of,$(READER_SOURCES))
	@$(CC) -static-pie -s $(PLAIN_LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/obj/quarantine/broker.o: $(BUILD)/bactrian-reader

BENCHMARKS += bench-reader
.PHONY: bench-reader
bench-reader: $(BUILD)/tests/model-driver
	$(PYTHON) bench/reader.py

# It needs the demo's model, so `make bench` leaves it out.
.PHONY: bench-local
bench-local:
	@BACTRIAN_LOCAL_MODEL=SmolLM3-3B scripts/setup python local_model
	@$(PYTHON) bench/local_model.py $(BACTRIAN_CACHE)/models/SmolLM3-3B.gguf $(OPTIONS)
