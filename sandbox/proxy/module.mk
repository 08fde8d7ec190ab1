# The proxy's program is built into the library. Only it links libcurl and OpenSSL.
PROXY_SOURCES := $(wildcard sandbox/proxy/program/*.c) $(addprefix sandbox/proxy/,host.c parent.c rules.c swap.c wire.c) \
  sandbox/message.c \
  $(addprefix base/,address.c buffer.c status.c system.c text.c text_names.c thread.c) $(wildcard base/json*.c)

$(BUILD)/bactrian-proxy: $(call plain_objects_of,$(PROXY_SOURCES))
	@$(CC) -pie -s $(PLAIN_LDFLAGS) $^ $(LIBS) $(shell pkg-config --libs libcurl openssl) -o $@
	@$(carry_libraries)

$(BUILD)/obj/sandbox/proxy/proxy.o: $(BUILD)/bactrian-proxy
$(BUILD)/obj/sandbox/proxy/clients.o: sandbox/proxy/fetch.cjs sandbox/proxy/connect.bash
