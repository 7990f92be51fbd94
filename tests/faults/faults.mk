FAULTS ?= 200
SEED ?= 1

.PHONY: test-faults
test-faults: ## Submit runs through FAULTS seeded faults (SEED picks them), and compare with a fault-free ingest
	PERFLEDGER_FAULTS=$(FAULTS) PERFLEDGER_FAULT_SEED=$(SEED) $(MAKE) test TESTS='-rP tests/faults'
