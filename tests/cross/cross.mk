.PHONY: test-cross
test-cross: ## Build the offline program for armhf and arm64, and run the resolver's tests under qemu-user (Debian)
	scripts/install-packages build test cross
	$(MAKE) $(BUILD)/perfledger
	+tests/cross/run armhf arm-linux-gnueabihf arm $(BUILD)/cross/armhf $(BUILD)/perfledger.map
	+tests/cross/run arm64 aarch64-linux-gnu aarch64 $(BUILD)/cross/arm64 $(BUILD)/perfledger.map
