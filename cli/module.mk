$(BUILD)/obj/cli/setup.o: cli/starter.lua
$(BUILD)/obj/cli/mcp.o: cli/imported.lua
$(BUILD)/obj/cli/hook/places.o: cli/hook/policy.lua cli/hook/offline.json cli/hook/online.json
