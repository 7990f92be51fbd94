MANUAL := $(BUILD)/manual

$(MANUAL): $(BUILD)/obj/packaging/manual.o $(LIBRARY)
	$(LINK) $(SERVICE_LIBS)

$(BUILD)/man/perfledger.1: $(MANUAL)
	rm -rf $(@D)
	$(MANUAL) man $(@D)

$(BUILD)/completion.bash: packaging/completion.bash $(MANUAL)
	{ sed 1d $<; $(MANUAL) completion; } >$@

$(BUILD)/third-party-licenses: packaging/third-party-licenses $(wildcard web/assets/vendor/*/LICENSE)
	$< >$@

# Built with the programs, so that `sudo make install` leaves nothing of root's in the build folder.
all test-programs: $(BUILD)/man/perfledger.1 $(BUILD)/completion.bash $(BUILD)/third-party-licenses

.PHONY: update-docs
update-docs: $(MANUAL) ## Write docs/commands.md from the command table
	$(MANUAL) markdown >docs/commands.md

.PHONY: install
install: all ## Install under DESTDIR and PREFIX
	install -D $(BUILD)/perfledger '$(DESTDIR)$(PREFIX)/bin/perfledger'
	install -D $(BUILD)/perfledger-service '$(DESTDIR)$(PREFIX)/libexec/perfledger/perfledger-service'
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/man/man1' $(BUILD)/man/*.1
	install -D -m 644 $(BUILD)/completion.bash '$(DESTDIR)$(PREFIX)/share/bash-completion/completions/perfledger'
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/doc/perfledger' $(BUILD)/third-party-licenses

.PHONY: uninstall
uninstall: ## Remove what install put there, and leave all data
	cd '$(DESTDIR)$(PREFIX)' && rm -rf bin/perfledger libexec/perfledger share/doc/perfledger \
		share/man/man1/perfledger.1 share/man/man1/perfledger-*.1 share/bash-completion/completions/perfledger

VERSION = $(shell sed -n 's/.*PERFLEDGER_VERSION "\(.*\)"/\1/p' base/version.h)

# dpkg-buildpackage wants debian/ at the top and writes beside it, so it gets a copy of the tree.
.PHONY: deb
deb: ## Build the Debian package into build/deb
	scripts/install-packages build deb
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/source
	cp -R Makefile README.md docs packaging packaging/debian scripts $(FOLDERS) $(BUILD)/deb/source
	printf 'perfledger (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' $(VERSION) $(VERSION) \
		"$$(sed -n 's/^Maintainer: //p' packaging/debian/control)" "$$(date -R)" >$(BUILD)/deb/source/debian/changelog
	cd $(BUILD)/deb/source && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	ls $(BUILD)/deb/*.deb
