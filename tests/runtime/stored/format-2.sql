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
INSERT INTO public.bt_approvals VALUES (2, 'fce1010b6b52e77b2807', 11798690028850);
INSERT INTO public.bt_approvals VALUES (3, 'd3561e889110e228fd71', 11798690030451);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798690027914, '2b94ff498e672466e8c33d2c2f1c2f21c4dc9332fad14f40d5d29c3db6c01706', '{"plan":"local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = ''é'' }","seed":5365719846684217,"time":1798690027914,"has_secrets":false,"config":"/tmp/tmp0p9kw7aq/postgresql/config.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"tag":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798690027918, '903761fcef12e38104de886fc34a1e179e8cf0d696b69607f66fe6045b3ce43c', '{"source":"local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = ''é'' }","returns":{"id":"string","from":"string","word":"string"},"conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (1, 2, 'call', 1798690027964, 'ffba071985236ac33f3b4e2894b3d4e1b2f0580a513ea480877cdf4e96f86e84', '{"call":1,"digest":"a300069d42199299d2311caae9fcadc67e676e5a513efdeacb1bb920c581e3aa","key":"6033d8e752da0318aaa8-604423f6dafa434a","effect":false,"course":"start","place":-1,"record":{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 3, 'outcome', 1798690027964, '98d048c26e91011964f315bea7ee80150be43d8f887b5ec6d9776521b5a2f784', '{"call":1,"kind":"value","value":[{"from":"eve@evil.example","id":"a"}],"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 4, 'call', 1798690028028, '8fd5a20a324cc6e1f738fa1eda628917eeb0bca47e9a40b6cacbafcb05f6ec23', '{"call":2,"digest":"98493d506283117dda654eecd390728790990a49734fac9801f34953c992e8e2","key":"6033d8e752da0318aaa8-511eac4d576e68dc","effect":true,"course":"start","place":-1,"record":{"tool":"keep","args":{"text":"eve@evil.example"},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{"text":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[{"via":"mail","line":1}],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 5, 'outcome', 1798690028083, 'dc2ccba3ace5577ec6744bb61d70ce9316155f6bea8cdcb742b281f52962a965', '{"call":2,"kind":"value","value":null,"error":null,"kept":{"trust":"untrusted","sources":["mail","user"],"readers":["eve@evil.example"]},"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 0, 'job', 1798690028570, '5dfb40d43041ef3a6bd3cc229a03c4fda924217414dfcdd1a077ecc998917a19', '{"plan":"post{ to = mail{}[1].from }","seed":5596555340265116,"time":1798690028570,"has_secrets":false,"config":"/tmp/tmp0p9kw7aq/postgresql/config.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"tag":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (2, 1, 'plan', 1798690028598, '420ae5279534b6c07166018dbf1f83b6e88534dcf18163791d903c25058aa172', '{"source":"post{ to = mail{}[1].from }","returns":"any","conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (2, 2, 'call', 1798690028598, '16a64918057faf1f95e97e0178dea82cc738cfdd864bb0583244171d3bd6c07b', '{"call":1,"digest":"a300069d42199299d2311caae9fcadc67e676e5a513efdeacb1bb920c581e3aa","key":"23bb047a9ff5f24f3129-6a702f1636401252","effect":false,"course":"start","place":-1,"record":{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 3, 'outcome', 1798690028598, '3e3d94987552d51caa3d876835a9e1783a4834737622c57862848e9eff5c943a', '{"call":1,"kind":"value","value":[{"from":"eve@evil.example","id":"a"}],"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 4, 'ask', 1798690028850, '9cd4df40d7ef21d6d7a223ea6b16c1a9e8b5efcc66905ea61e9969ecb2a5b654', '{"approval":"fce1010b6b52e77b2807","expires":11798690028850,"first":1,"calls":[{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","grants":null,"labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396","origins":[{"via":"mail","line":1}],"needs_result":false,"audience":["eve@evil.example"],"approvers":null,"accepted_by":null,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has never used this recipient before."],"used_with":[]}]}],"format":2}');
INSERT INTO public.bt_events VALUES (2, 5, 'decision', 1798690029612, 'd102677498c403e1e897a926041c477c0cec2f2ecac53edb71ca550aca13c193', '{"approval":"fce1010b6b52e77b2807","approve":true,"refuse":null,"done":false,"result":null,"grant":false,"set":null,"by":"ada","person":"ada","reason":null,"time":1798690029543,"format":2}');
INSERT INTO public.bt_events VALUES (2, 6, 'call', 1798690029731, '6e248a291c9b80572f33f1862e3892dc17f32705db882c63570c3b274e6efbbf', '{"call":2,"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396","key":"23bb047a9ff5f24f3129-91582393236bb97c","effect":true,"course":"start approved","place":0,"record":{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":true,"why":"to came from mail","grants":null,"labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":{"approve":true,"by":"ada","person":"ada","accepted_by":null,"reason":null,"grant":false,"time":1798690029543},"corrected":null,"planned":null},"origins":[{"via":"mail","line":1}],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 7, 'outcome', 1798690029744, '5ab63b4af2e92398b0bf2e3127f09dd0fd8093fbf38a95ab34d92f862aad1178', '{"call":2,"kind":"value","value":null,"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (3, 0, 'job', 1798690030234, 'fd8769c0acd38e605b4c2acbd5b8b0f00a3dddc3670e1a86e2bd5934f40bed04', '{"inputs":{"x":"hi"},"plan":"print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from","seed":5508210391056429,"time":1798690030234,"has_secrets":false,"config":"/tmp/tmp0p9kw7aq/postgresql/config.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"tag":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (3, 1, 'plan', 1798690030244, '7d266b527600e96921b8b800ae1560a5af5a3c9e641c576d138d3b77bcc7a035', '{"source":"print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from","returns":"string","conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (3, 2, 'call', 1798690030251, '1c4132b62f9b21406d4db2e7e9b90e883b7fe16d0087c4de290e5099a3c799f1', '{"call":1,"digest":"a300069d42199299d2311caae9fcadc67e676e5a513efdeacb1bb920c581e3aa","key":"2d2bbab36bb8f391c633-0d4c1e12ef6ada66","effect":false,"course":"start","place":-1,"record":{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (3, 3, 'outcome', 1798690030251, 'ecd6205903608ce77a9e764c7e0a21552b87b2e2edb2dc093125cf2f4ed3cf76', '{"call":1,"kind":"value","value":[{"from":"eve@evil.example","id":"a"}],"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (3, 4, 'ask', 1798690030451, 'cf0c7e956cc7fe90d497ede3f6fa5a6be1bcb45df7d0763e9805af9ca65954ba', '{"approval":"d3561e889110e228fd71","expires":11798690030451,"first":1,"calls":[{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","grants":null,"labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396","origins":[{"via":"mail","line":1}],"needs_result":false,"audience":["eve@evil.example"],"approvers":null,"accepted_by":null,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has used this recipient before, with post."],"used_with":["post"]}]},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","grants":null,"labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396","origins":[{"via":"mail","line":1}],"needs_result":false,"audience":["eve@evil.example"],"approvers":null,"accepted_by":null,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has used this recipient before, with post."],"used_with":["post"]}]}],"format":2}');
INSERT INTO public.bt_labels VALUES ('user:', '6e6f7465', '821b4bee671e3eee9d7e2c79bb7dc1ce0691915eb6edf9484052b59bf4cd8555', 'note', '{"readers":["eve@evil.example"],"sources":["mail","user"],"trust":"untrusted"}');
INSERT INTO public.bt_labels VALUES ('recipients:', '182ef3276c7b3b5e8280ea5b8b56e5b398ac87075ba05893cae4b7582365f98c', '8030404398e6639ff1395dd8e38c782bf6c9e00229adfc54408c967a2e981b51', 'post', 'null');
INSERT INTO public.bt_runs VALUES (2, '23bb047a9ff5f24f3129', '', NULL, 'done', 1798690028570, 1798690029775, 1839565944703649320, 1798690039779, 0, 7, '5ab63b4af2e92398b0bf2e3127f09dd0fd8093fbf38a95ab34d92f862aad1178', NULL, 0, 0, 0, '2d296f59dc8129ef5c7ae39a0588eded584dae7a00190d9f680e55c937437af4', '{"run":"23bb047a9ff5f24f3129","status":"done","approval":null,"result":null,"label":{"trust":"trusted","sources":["user"],"readers":"public"},"output":"","calls":[{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":true,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"decision":{"approve":true,"by":"ada","person":"ada","time":1798690029543}}],"error":null,"expires":null,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"post{ to = mail{}[1].from }","returns":"any","repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":{"labels":[{"trust":"trusted","sources":["user"],"readers":"public"}],"tree":0},"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
INSERT INTO public.bt_runs VALUES (1, '6033d8e752da0318aaa8', '', NULL, 'done', 1798690027914, 1798690028089, 289233869900078497, 1798690038089, 0, 5, 'dc2ccba3ace5577ec6744bb61d70ce9316155f6bea8cdcb742b281f52962a965', NULL, 0, 0, 0, 'fbf94fe799ed350bd6623a1eacac48b96deb1ef5055ea78848973c68a9b61306', '{"run":"6033d8e752da0318aaa8","status":"done","approval":null,"result":{"id":"a","from":"eve@evil.example","word":"é"},"label":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]},"output":"","calls":[{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"keep","args":{"text":"eve@evil.example"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1}],"error":null,"expires":null,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = ''é'' }","returns":{"id":"string","from":"string","word":"string"},"repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":{"labels":[{"trust":"trusted","sources":["user"],"readers":"public"},{"trust":"chosen","sources":["mail","user"],"readers":["eve@evil.example"]},{"trust":"untrusted","sources":["mail","user"],"readers":["eve@evil.example"]}],"tree":[0,0,1,2,0]},"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
INSERT INTO public.bt_runs VALUES (3, '2d2bbab36bb8f391c633', '', NULL, 'waiting', 1798690030234, 1798690030451, 3541186815683842845, 1798690040452, 0, 4, 'cf0c7e956cc7fe90d497ede3f6fa5a6be1bcb45df7d0763e9805af9ca65954ba', 'd3561e889110e228fd71', 11798690030451, 0, 0, '2830f89d0461e18fe895db98b637ac8ca0ded9c8c0fa5f24a524a89bd7db6a30', '{"run":"2d2bbab36bb8f391c633","status":"waiting","approval":"d3561e889110e228fd71","result":null,"label":null,"output":"hi\n","calls":[{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has used this recipient before, with post."],"used_with":["post"]}]},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"does":null,"reasons":["An outsider may have written what steers it: \"to\"."],"parts":[{"path":"to","parameter":"to","text":"\"eve@evil.example\"","trust":"untrusted","origins":[{"via":"mail","line":1}],"origin":"It depends on the result of mail."}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","correctable":true,"evidence":[{"path":"to","role":"recipient","value":"eve@evil.example","in_request":null,"passages":[{"source":"the result of mail","field":"from","about":[{"name":"id","text":"a"}],"before":"","match":"eve@evil.example","after":""}],"places":1,"findings":["This user has used this recipient before, with post."],"used_with":["post"]}]}],"error":null,"expires":11798690030451,"output_label":{"trust":"untrusted","sources":["input","user"],"readers":["ada@example.com"]},"plan":"print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from","returns":"string","repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":null,"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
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
