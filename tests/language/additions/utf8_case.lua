print(utf8.lower("ÉMILE MÜLLER"), utf8.upper("straße"), utf8.lower("ΟΔΟΣ")) -- expect: émile müller | STRASSE | οδος
print(utf8.fold("Maße") == utf8.fold("MASSE"), utf8.upper("a[z]"), utf8.lower("@AZ[")) -- expect: true | A[Z] | @az[
print(utf8.upper("é\xff") == "É\xff", utf8.lower(("É"):rep(99)) == ("é"):rep(99)) -- expect: true | true
