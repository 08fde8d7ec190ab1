.PHONY: agentdojo
agentdojo:
	@scripts/setup build python agentdojo
	@$(MAKE) --no-print-directory -s $(JOBS) all
	@PYTHONPATH=python $(PYTHON) -m bench.agentdojo.run
