$(BUILD)/obj/planner/prompt.o: planner/guide.md
