# AGENTDYN names the benchmark's checkout. AGENTDYN_FLAGS are run.py's, such as --planner anthropic:MODEL.
.PHONY: agentdyn
agentdyn:
	@scripts/setup build python agentdojo
	@$(MAKE) --no-print-directory -s $(JOBS) all
	@AGENTDYN='$(AGENTDYN)' PYTHONHASHSEED=0 PYTHONPATH=python $(PYTHON) -m bench.agentdyn.run $(AGENTDYN_FLAGS)
