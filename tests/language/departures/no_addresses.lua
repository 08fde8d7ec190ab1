print({}, print, ("%p"):format({})) -- expect: table: 0x00000000 | function: 0x00000000 | 0x00000000
