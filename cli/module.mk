$(BUILD)/obj/cli/setup.o: cli/starter.lua
