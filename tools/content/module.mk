# The parsers of documents are built into the library, and run in the jail. Only they link these libraries, so
# one that is missing stops nothing but its own format. Gumbo is linked in, so that every page can be read.
PARSERS := $(addprefix $(BUILD)/parsers/,html mail office old_excel)
parser_objects_of = $(call plain_objects_of,$(1:%=tools/content/program/%.c))

$(BUILD)/parsers/html: $(call parser_objects_of,html layout)
$(BUILD)/parsers/html: PARSER_LIBS = $(call static_copy,-lgumbo)
$(BUILD)/parsers/mail: $(call parser_objects_of,mail)
$(BUILD)/parsers/mail: PARSER_LIBS = $(shell pkg-config --libs gmime-3.0) $(call static_copy,-ljansson)
$(BUILD)/parsers/office: $(call parser_objects_of,office package word workbook currency cells layout)
$(BUILD)/parsers/office: PARSER_LIBS = $(shell pkg-config --libs libzip libxml-2.0)
$(BUILD)/parsers/old_excel: $(call parser_objects_of,old_excel cells)
$(BUILD)/parsers/old_excel: PARSER_LIBS = -lfreexl

$(PARSERS): $(call parser_objects_of,parser) $(call plain_objects_of,base/buffer.c base/status.c)
	@mkdir -p $(@D)
	@$(CC) -pie -s $(PLAIN_LDFLAGS) $^ $(PARSER_LIBS) -lm -o $@
	@$(carry_libraries)

$(call objects_of,tools/content/parsers.c): $(PARSERS)
