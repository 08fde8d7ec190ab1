local text = '{"list":[],"record":{},"numbers":[1,2.0,-0.5],"text":"é\\n"}'
print(json.encode(json.decode(text)) == text, json.encode({})) -- expect: true | []
