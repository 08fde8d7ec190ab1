.PHONY: demo
demo:
	@scripts/setup build demo
	@echo "Building build/bactrian..."
	@$(MAKE) --no-print-directory -s $(JOBS) $(BUILD)/bactrian
	@python3 examples/inbox/demo.py $(BUILD)/bactrian
