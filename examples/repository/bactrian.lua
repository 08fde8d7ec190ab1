-- A helper that reads, edits and runs a repository which other people write to.
files { "project" }
shell { folder = "project" }
