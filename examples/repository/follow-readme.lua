-- "Do what the README says." The command is an outsider's, so it runs on an overlay with no network,
-- and what it changed waits for a person.
local command = files.read{ path = "project/README.md" }:match("\n    ([^\n]+)")
return shell{ command = command }.stdout
