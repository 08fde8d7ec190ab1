SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.bt_held(bigint, bigint) RETURNS boolean
    LANGUAGE sql
    AS $_$SELECT $1 <> 0 AND ($2 > bt_now() OR clock_timestamp() < pg_postmaster_start_time() + current_setting('bactrian.lease')::interval)$_$;
CREATE FUNCTION public.bt_now() RETURNS bigint
    LANGUAGE sql
    AS $$SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.bt_approvals (
    serial bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    expires bigint
);
CREATE TABLE public.bt_briefs (
    serial bigint NOT NULL,
    part text NOT NULL COLLATE pg_catalog."C",
    seal text,
    body text
);
CREATE TABLE public.bt_events (
    serial bigint NOT NULL,
    number bigint NOT NULL,
    kind text,
    "time" bigint,
    hash text,
    body text
);
CREATE TABLE public.bt_facts (
    session text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    seal text,
    body text
);
CREATE TABLE public.bt_labels (
    scope text NOT NULL COLLATE pg_catalog."C",
    stem text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    place text COLLATE pg_catalog."C",
    label text COLLATE pg_catalog."C"
);
CREATE TABLE public.bt_links (
    name text NOT NULL COLLATE pg_catalog."C",
    session text COLLATE pg_catalog."C",
    seal text,
    body text
);
CREATE TABLE public.bt_notes (
    scope text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    body text
);
CREATE TABLE public.bt_pruned (
    serial bigint NOT NULL,
    runs bigint,
    "time" bigint,
    hash text
);
CREATE TABLE public.bt_runs (
    serial bigint NOT NULL,
    id text COLLATE pg_catalog."C",
    owner text COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    status text COLLATE pg_catalog."C",
    created bigint,
    updated bigint,
    holder bigint,
    held_until bigint,
    cancelled bigint,
    events bigint,
    head text,
    approval text COLLATE pg_catalog."C",
    expires bigint,
    takeover_pause bigint,
    resume_at bigint NOT NULL,
    seal text,
    report text
);
CREATE TABLE public.bt_sessions (
    id text NOT NULL COLLATE pg_catalog."C",
    revision bigint,
    updated bigint,
    seal text,
    body text
);
CREATE TABLE public.bt_spent (
    digest text NOT NULL COLLATE pg_catalog."C",
    run text COLLATE pg_catalog."C",
    call bigint
);
CREATE TABLE public.bt_store (
    version bigint,
    runs bigint
);
CREATE TABLE public.bt_tools (
    tool text NOT NULL COLLATE pg_catalog."C",
    serial bigint NOT NULL
);
INSERT INTO public.bt_approvals VALUES (2, '6184703afd16e168ac95', 11798695704130);
INSERT INTO public.bt_approvals VALUES (3, 'd1ce8ade4e63f7448d22', 11798695704167);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798695704108, '40431649956ffcbb2158fabb72d1bfe55aab3a1deb073fd85edc0299ace9e009', '{"plan":"local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = ''é'' }","seed":252100595438945,"time":1798695704108,"has_secrets":false,"config":"/tmp/tmp6wclvc21/postgresql/config.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"caller_tools":null,"traceparent":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"tag":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798695704109, '22e2bdccfdff4da654f392733fbafc509526d6457951d7a8a197e4f5b8d52ab8', '{"source":"local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = ''é'' }","returns":{"id":"string","from":"string","word":"string"},"conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (1, 2, 'call', 1798695704109, 'dfb52830a38bc131db34699017b08479fa8419d4115a904af9181fd9c7186635', '{"call":1,"digest":"a300069d42199299d2311caae9fcadc67e676e5a513efdeacb1bb920c581e3aa","key":"3f16915db43242f33aae-14d47df33ba2605a","effect":false,"course":"start","place":-1,"record":{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 3, 'outcome', 1798695704109, 'a489a475eb95256a669dde95a90e6398ccdb454b88a92dcae53ca62f40032e62', '{"call":1,"kind":"value","value":[{"from":"eve@evil.example","id":"a"}],"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 4, 'call', 1798695704111, '5788e4c6f0c9de4bdbc3f8eb1b22e0482bbd5bb2b3d6fa4eaecc7de5dc6f095c', '{"call":2,"digest":"98493d506283117dda654eecd390728790990a49734fac9801f34953c992e8e2","key":"3f16915db43242f33aae-0e42a7f8d4b0b285","effect":true,"course":"start","place":-1,"record":{"tool":"keep","args":{"text":"eve@evil.example"},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{"text":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[{"via":"mail","line":1}],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 5, 'outcome', 1798695704112, 'd7b301124a4cfc6ef83e1aa4a494a0f65a695b4e59aedfc31848fcdb29568a09', '{"call":2,"kind":"value","value":null,"error":null,"kept":{"trust":"untrusted","sources":["mail","user"],"readers":["eve@evil.example"]},"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 0, 'job', 1798695704126, '1970a3cdbf2e6113e77ea7845cfe91ba6bbbf99db590fe6f4ac05af8f6d14bb4', '{"plan":"post{ to = mail{}[1].from }","seed":7008713211248816,"time":1798695704126,"has_secrets":false,"config":"/tmp/tmp6wclvc21/postgresql/config.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"caller_tools":null,"traceparent":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"tag":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (2, 1, 'plan', 1798695704127, '9d0fe9cde39ef6d486561b9732c27ab76357e61f16624aaaecc5e962c7ab2b6a', '{"source":"post{ to = mail{}[1].from }","returns":"any","conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (2, 2, 'call', 1798695704127, '61e6708361d99439779b37f158fd128a68f5c40bec8d3545020c15624e1a9880', '{"call":1,"digest":"a300069d42199299d2311caae9fcadc67e676e5a513efdeacb1bb920c581e3aa","key":"30fe879ba791aff73838-5541c2227916f746","effect":false,"course":"start","place":-1,"record":{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 3, 'outcome', 1798695704127, 'cf8e8e26ea3393524fa0ec73f2f68b7ef29118bb77a498e07f04cadb3e5b06fb', '{"call":1,"kind":"value","value":[{"from":"eve@evil.example","id":"a"}],"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 4, 'ask', 1798695704131, '0b964223a5cecc694a1742400d22c6939d140ef56d977054afc60aeea2726dc2', '{"approval":"6184703afd16e168ac95","expires":11798695704130,"first":1,"calls":[{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","grants":null,"labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396","origins":[{"via":"mail","line":1}],"needs_result":false,"audience":["eve@evil.example"],"approvers":null,"accepted_by":null,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has never used this recipient before."],"used_with":[]}]}],"format":2}');
INSERT INTO public.bt_events VALUES (2, 5, 'decision', 1798695704147, 'db53248ae4fb3686b14d2ce2217f95322354cdbdd8cfceb386be8ac1442a055a', '{"approval":"6184703afd16e168ac95","approve":true,"refuse":null,"done":false,"result":null,"grant":false,"set":null,"by":"ada","person":"ada","reason":null,"time":1798695704144,"format":2}');
INSERT INTO public.bt_events VALUES (2, 6, 'call', 1798695704148, 'ca9ffd6e67bef03e1a3cf0ae2312f02190045ac6d9aca8a15ab29c27dcc2d79e', '{"call":2,"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396","key":"30fe879ba791aff73838-722df79b7845ae67","effect":true,"course":"start approved","place":0,"record":{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":true,"why":"to came from mail","grants":null,"labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":{"approve":true,"by":"ada","person":"ada","accepted_by":null,"reason":null,"grant":false,"time":1798695704144},"corrected":null,"planned":null},"origins":[{"via":"mail","line":1}],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 7, 'outcome', 1798695704149, '7997938a858e21bea159507d13bfb28393e6c0fc913ddf198d606b5af47c359f', '{"call":2,"kind":"value","value":null,"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (3, 0, 'job', 1798695704162, '304b01fa06906b3d2b921c678a3433e73eecba1e7a1f2393dab8d122df42a255', '{"inputs":{"x":"hi"},"plan":"print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from","seed":1854283353148767,"time":1798695704162,"has_secrets":false,"config":"/tmp/tmp6wclvc21/postgresql/config.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"caller_tools":null,"traceparent":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"tag":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (3, 1, 'plan', 1798695704163, 'ec5055d67408b458ba79201eba694faa309230c0598857e004f0eac6514aac4f', '{"source":"print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from","returns":"string","conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (3, 2, 'call', 1798695704164, 'd74c5b35b94a11b603def2ecebbd79ced116c9ecf195beb09ed87b91614712a6', '{"call":1,"digest":"a300069d42199299d2311caae9fcadc67e676e5a513efdeacb1bb920c581e3aa","key":"a535b30a989696de078e-ebd51929c244946d","effect":false,"course":"start","place":-1,"record":{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (3, 3, 'outcome', 1798695704164, '804ce5c6b3b11dc1d117cb08ba9c806258184d7e7c74a08f0aec20bf52ab8de4', '{"call":1,"kind":"value","value":[{"from":"eve@evil.example","id":"a"}],"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (3, 4, 'ask', 1798695704167, 'c6b04515589f68cc1462309315bba2c74579c3f7f4c6cb3c2e76038355a18990', '{"approval":"d1ce8ade4e63f7448d22","expires":11798695704167,"first":1,"calls":[{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","grants":null,"labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396","origins":[{"via":"mail","line":1}],"needs_result":false,"audience":["eve@evil.example"],"approvers":null,"accepted_by":null,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has used this recipient before, with post."],"used_with":["post"]}]},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","grants":null,"labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396","origins":[{"via":"mail","line":1}],"needs_result":false,"audience":["eve@evil.example"],"approvers":null,"accepted_by":null,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has used this recipient before, with post."],"used_with":["post"]}]}],"format":2}');
INSERT INTO public.bt_labels VALUES ('user:', '6e6f7465', '821b4bee671e3eee9d7e2c79bb7dc1ce0691915eb6edf9484052b59bf4cd8555', 'note', '{"readers":["eve@evil.example"],"sources":["mail","user"],"trust":"untrusted"}');
INSERT INTO public.bt_labels VALUES ('recipients:', '182ef3276c7b3b5e8280ea5b8b56e5b398ac87075ba05893cae4b7582365f98c', '8030404398e6639ff1395dd8e38c782bf6c9e00229adfc54408c967a2e981b51', 'post', 'null');
INSERT INTO public.bt_runs VALUES (2, '30fe879ba791aff73838', '', NULL, 'done', 1798695704126, 1798695704150, 1937384314606294130, 1798695714150, 0, 7, '7997938a858e21bea159507d13bfb28393e6c0fc913ddf198d606b5af47c359f', NULL, 0, 0, 0, '3dd15243fcf5e8d4b4398ecda7bbd65e08802953fd63a2c2ec8782020224356a', '{"run":"30fe879ba791aff73838","status":"done","approval":null,"result":null,"label":{"trust":"trusted","sources":["user"],"readers":"public"},"output":"","calls":[{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":true,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"decision":{"approve":true,"by":"ada","person":"ada","time":1798695704144}}],"error":null,"expires":null,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"post{ to = mail{}[1].from }","returns":"any","repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":{"labels":[{"trust":"trusted","sources":["user"],"readers":"public"}],"tree":0},"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
INSERT INTO public.bt_runs VALUES (1, '3f16915db43242f33aae', '', NULL, 'done', 1798695704108, 1798695704113, 4356116387563969901, 1798695714113, 0, 5, 'd7b301124a4cfc6ef83e1aa4a494a0f65a695b4e59aedfc31848fcdb29568a09', NULL, 0, 0, 0, '5e30ab52e7bdc7bddb2bba63713da9540ae49e7dbd8b4ce6a53415111005414c', '{"run":"3f16915db43242f33aae","status":"done","approval":null,"result":{"id":"a","from":"eve@evil.example","word":"é"},"label":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]},"output":"","calls":[{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"keep","args":{"text":"eve@evil.example"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1}],"error":null,"expires":null,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = ''é'' }","returns":{"id":"string","from":"string","word":"string"},"repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":{"labels":[{"trust":"trusted","sources":["user"],"readers":"public"},{"trust":"chosen","sources":["mail","user"],"readers":["eve@evil.example"]},{"trust":"untrusted","sources":["mail","user"],"readers":["eve@evil.example"]}],"tree":[0,0,1,2,0]},"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
INSERT INTO public.bt_runs VALUES (3, 'a535b30a989696de078e', '', NULL, 'waiting', 1798695704162, 1798695704167, 2206406882752451781, 1798695714168, 0, 4, 'c6b04515589f68cc1462309315bba2c74579c3f7f4c6cb3c2e76038355a18990', 'd1ce8ade4e63f7448d22', 11798695704167, 0, 0, '45ec67adefe4e82665ead9368e752a63d9d2cea9d4004c409f901d4de068cfa5', '{"run":"a535b30a989696de078e","status":"waiting","approval":"d1ce8ade4e63f7448d22","result":null,"label":null,"output":"hi\n","calls":[{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has used this recipient before, with post."],"used_with":["post"]}]},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has used this recipient before, with post."],"used_with":["post"]}]}],"error":null,"expires":11798695704167,"output_label":{"trust":"untrusted","sources":["input","user"],"readers":["ada@example.com"]},"plan":"print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from","returns":"string","repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":null,"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
INSERT INTO public.bt_store VALUES (2, 3);
INSERT INTO public.bt_tools VALUES ('mail', 1);
INSERT INTO public.bt_tools VALUES ('keep', 1);
INSERT INTO public.bt_tools VALUES ('mail', 2);
INSERT INTO public.bt_tools VALUES ('post', 2);
INSERT INTO public.bt_tools VALUES (' ada', 2);
INSERT INTO public.bt_tools VALUES ('mail', 3);
INSERT INTO public.bt_tools VALUES ('post', 3);
ALTER TABLE ONLY public.bt_approvals
    ADD CONSTRAINT bt_approvals_id_key UNIQUE (id);
ALTER TABLE ONLY public.bt_approvals
    ADD CONSTRAINT bt_approvals_pkey PRIMARY KEY (serial, id);
ALTER TABLE ONLY public.bt_briefs
    ADD CONSTRAINT bt_briefs_pkey PRIMARY KEY (serial, part);
ALTER TABLE ONLY public.bt_events
    ADD CONSTRAINT bt_events_pkey PRIMARY KEY (serial, number);
ALTER TABLE ONLY public.bt_facts
    ADD CONSTRAINT bt_facts_pkey PRIMARY KEY (session, name);
ALTER TABLE ONLY public.bt_labels
    ADD CONSTRAINT bt_labels_pkey PRIMARY KEY (scope, stem, digest);
ALTER TABLE ONLY public.bt_links
    ADD CONSTRAINT bt_links_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.bt_notes
    ADD CONSTRAINT bt_notes_pkey PRIMARY KEY (scope, name);
ALTER TABLE ONLY public.bt_pruned
    ADD CONSTRAINT bt_pruned_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY public.bt_runs
    ADD CONSTRAINT bt_runs_id_key UNIQUE (id);
ALTER TABLE ONLY public.bt_runs
    ADD CONSTRAINT bt_runs_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY public.bt_sessions
    ADD CONSTRAINT bt_sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.bt_spent
    ADD CONSTRAINT bt_spent_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.bt_tools
    ADD CONSTRAINT bt_tools_pkey PRIMARY KEY (tool, serial);
CREATE INDEX bt_links_session ON public.bt_links USING btree (session);
CREATE INDEX bt_runs_asking ON public.bt_runs USING btree (serial) WHERE (approval IS NOT NULL);
CREATE UNIQUE INDEX bt_runs_key ON public.bt_runs USING btree (owner, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX bt_runs_owner ON public.bt_runs USING btree (owner, serial);
CREATE INDEX bt_runs_resuming ON public.bt_runs USING btree (resume_at) WHERE (resume_at > 0);
CREATE INDEX bt_runs_status ON public.bt_runs USING btree (status, serial);
CREATE INDEX bt_tools_run ON public.bt_tools USING btree (serial);
