FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 10
FUZZ_SEED ?= 0
FUZZ_CC ?= clang

$(BUILD)/targets/%: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(TEST_LIBRARY) $(LIBRARY)
	mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -lcmocka $(SERVICE_LIBS)

fuzz-one-%: $(BUILD)/targets/%
	tests/fuzz/run-target $* $(BUILD) $(FUZZ_SECONDS) $(FUZZ_SEED)

.PHONY: fuzz
fuzz: ## Run every fuzz target for FUZZ_SECONDS; FUZZ=NAME picks some
	scripts/install-packages build test fuzz
	$(MAKE) BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(FUZZ:%=fuzz-one-%)
