local value = json.decode('{"gone":null,"list":[1,null,3]}')
print(value.gone, value.list[2], value.list[3], json.decode("null")) -- expect: nil | nil | 3 | nil
print(json.encode(value), json.encode(nil)) -- expect: {"list":[1,null,3]} | null
