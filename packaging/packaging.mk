MANUAL := $(BUILD)/manual
# A build for another processor sets CROSS_EMULATOR to the command that runs its programs.
RUN_MANUAL = $(CROSS_EMULATOR) $(MANUAL)

$(MANUAL): $(BUILD)/obj/packaging/manual.o $(LIBRARY)
	$(LINK) $(SERVICE_LIBS)

$(BUILD)/man/perfledger.1: $(MANUAL)
	rm -rf $(@D)
	$(RUN_MANUAL) man $(@D)

$(BUILD)/completion.bash: packaging/completion.bash $(MANUAL)
	{ sed 1d $<; $(RUN_MANUAL) completion; } >$@

$(BUILD)/third-party-licenses: packaging/third-party-licenses $(wildcard web/assets/vendor/*/LICENSE)
	$< >$@

# Built with the programs, so that `sudo make install` leaves nothing of root's in the build folder.
all test-programs: $(BUILD)/man/perfledger.1 $(BUILD)/completion.bash $(BUILD)/third-party-licenses

.PHONY: update-docs
update-docs: $(MANUAL) ## Write docs/commands.md from the command table
	$(RUN_MANUAL) markdown >docs/commands.md

.PHONY: install
install: all ## Install under DESTDIR and PREFIX
	install -D $(BUILD)/perfledger '$(DESTDIR)$(PREFIX)/bin/perfledger'
	install -D $(BUILD)/perfledger-service '$(DESTDIR)$(PREFIX)/libexec/perfledger/perfledger-service'
	$(if $(SMALL_LLVM),install -m 644 $(SMALL_LLVM) '$(DESTDIR)$(PREFIX)/libexec/perfledger')
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/man/man1' $(BUILD)/man/*.1
	install -D -m 644 $(BUILD)/completion.bash '$(DESTDIR)$(PREFIX)/share/bash-completion/completions/perfledger'
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/doc/perfledger' $(BUILD)/third-party-licenses

.PHONY: uninstall
uninstall: ## Remove what install put there, and leave all data
	cd '$(DESTDIR)$(PREFIX)' && rm -rf bin/perfledger libexec/perfledger share/doc/perfledger \
		share/man/man1/perfledger.1 share/man/man1/perfledger-*.1 share/bash-completion/completions/perfledger

NATIVE_ARCH = $(shell dpkg --print-architecture)
# Only the command line sets it, since a kernel builder's environment may have an ARCH of its own.
ARCH = $(NATIVE_ARCH)
DEB_FOLDER = $(BUILD)/deb$(addprefix -,$(filter-out $(NATIVE_ARCH),$(ARCH)))

.PHONY: deb
deb: ## Build the Debian package into build/deb, or with ARCH=armhf or ARCH=arm64 into build/deb-ARCH
	packaging/build-deb $(ARCH) $(DEB_FOLDER) Makefile README.md docs packaging scripts $(FOLDERS)
