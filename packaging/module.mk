PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
fill_in = sed -e 's|@PREFIX@|$(PREFIX)|g; s|@LIBDIR@|$(LIBDIR)|g; s|@VERSION@|$(VERSION)|g; s|@PACKAGES@|$(PACKAGES)|g'

# The installed archive is one object in which only the public symbols are global.
$(BUILD)/public/libbactrian.a: $(call objects_of,$(LIBRARY_SOURCES))
	@mkdir -p $(@D)
	@$(LD) -r $^ -o $(@D)/bactrian.o
	@objcopy --localize-hidden --strip-debug $(@D)/bactrian.o
	@rm -f $@
	@$(AR) qcs $@ $(@D)/bactrian.o

.PHONY: install
install: all $(BUILD)/public/libbactrian.a
	install -D -m 755 $(BUILD)/bactrian '$(DESTDIR)$(PREFIX)/bin/bactrian'
	install -D -m 644 include/bactrian.h '$(DESTDIR)$(PREFIX)/include/bactrian.h'
	install -D -m 644 $(BUILD)/public/libbactrian.a '$(DESTDIR)$(LIBDIR)/libbactrian.a'
	install -D -m 644 $(BUILD)/libbactrian.so '$(DESTDIR)$(LIBDIR)/libbactrian.so.$(VERSION)'
	ln -sf libbactrian.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libbactrian.so'
	$(fill_in) packaging/bactrian.pc.in | install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/bactrian.pc'
	$(fill_in) packaging/bactrian.1.in | install -D -m 644 /dev/stdin '$(DESTDIR)$(PREFIX)/share/man/man1/bactrian.1'
	install -D -m 644 packaging/completion.bash '$(DESTDIR)$(PREFIX)/share/bash-completion/completions/bactrian'
