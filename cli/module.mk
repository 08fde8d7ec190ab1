$(BUILD)/obj/cli/setup.o: cli/starter.lua
$(BUILD)/obj/cli/mcp.o: cli/imported.lua
