.PHONY: bench
bench: ## Measure beside perf and LNT (LNT and LNT_PYTHON name it); BENCH='resolver --seed 2' narrows it
	scripts/install-packages build run test bench
	$(MAKE) all
	$(PYTHON) bench/run.py --program $(BUILD)/perfledger $(BENCH)
