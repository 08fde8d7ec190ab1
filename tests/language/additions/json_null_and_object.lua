local marked = {}
print(json.object(marked) == marked, type(json.null), json.null, json.null == nil)
-- expect: true | userdata | null | false
print(json.encode({ a = json.null, b = { 1, json.null }, c = marked, d = {} }))
-- expect: {"a":null,"b":[1,null],"c":{},"d":[]}
