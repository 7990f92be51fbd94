.PHONY: test-cross
test-cross: ## Build the armhf and arm64 packages, and run their programs under qemu-user (Debian)
	scripts/install-packages build run test cross
	$(MAKE) all
	$(MAKE) test-package ARCH=armhf
	$(MAKE) test-package ARCH=arm64

.PHONY: test-package
test-package: deb
	PYTHON=$(PYTHON) tests/cross/run $(ARCH) $(DEB_FOLDER) $(BUILD)
