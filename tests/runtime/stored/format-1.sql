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
CREATE TABLE public.bt_events (
    serial bigint NOT NULL,
    number bigint NOT NULL,
    kind text,
    "time" bigint,
    hash text,
    body text
);
CREATE TABLE public.bt_labels (
    scope text NOT NULL COLLATE pg_catalog."C",
    stem text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    place text COLLATE pg_catalog."C",
    label text COLLATE pg_catalog."C"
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
    backoff bigint,
    seal text,
    report text
);
CREATE TABLE public.bt_store (
    version bigint,
    runs bigint
);
INSERT INTO public.bt_approvals VALUES (2, 'f392e6339093cf3b9419', 11798588577835);
INSERT INTO public.bt_approvals VALUES (3, '729d74944895633fe910', 11798588577890);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798588577804, '8c808e6ea0ce89d6437977d6899c11b5236195454b8ec7c866c9bef088f9e981', '{"version":1,"plan":"local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = ''é'' }","seed":3670820458742377,"time":1798588577804,"has_secrets":false,"config":"/tmp/tmp8l46rc4e/postgresql/config.lua","config_named":true}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798588577806, '6c6d8a0c91d8e028b9f5a9fd08eafdea6932ccb11ee726e71e8f0c45305e121a', '{"source":"local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = ''é'' }","returns":{"id":"string","from":"string","word":"string"}}');
INSERT INTO public.bt_events VALUES (1, 2, 'call', 1798588577806, 'ba66e07370f7db27c6cc15bb3ea727bd5c21ce5dda94ebf3359f2c9c7e9d1299', '{"digest":"a300069d42199299d2311caae9fcadc67e676e5a513efdeacb1bb920c581e3aa","record":{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},"key":"a8aff2c9eb38b4aa8561-1","origins":[]}');
INSERT INTO public.bt_events VALUES (1, 3, 'outcome', 1798588577806, 'f4aefb1786af3d27e894b16e3a022f3dc983959f9bba055213b96fe18d360c47', '{"value":[{"from":"eve@evil.example","id":"a"}]}');
INSERT INTO public.bt_events VALUES (1, 4, 'call', 1798588577807, '26cd14a1d7cc214f9298ebeb49a0cdd43360a981e7df123f2730593527d8a8c8', '{"digest":"98493d506283117dda654eecd390728790990a49734fac9801f34953c992e8e2","record":{"tool":"keep","args":{"text":"eve@evil.example"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},"key":"a8aff2c9eb38b4aa8561-2","origins":[{"via":"mail","line":1}]}');
INSERT INTO public.bt_events VALUES (1, 5, 'outcome', 1798588577808, '0c6cc1b6abcde2e7c4b920a167507fc49c80ca4d078fd743eca5370dc6dfaa3f', '{"value":null,"kept":{"trust":"untrusted","sources":["mail","user"],"readers":["eve@evil.example"]}}');
INSERT INTO public.bt_events VALUES (2, 0, 'job', 1798588577830, '435d6887c2acc84f7b477e7790bc7bc9db75b205446eb8928f2ec835a589fb51', '{"version":1,"plan":"post{ to = mail{}[1].from }","seed":8368815219537197,"time":1798588577830,"has_secrets":false,"config":"/tmp/tmp8l46rc4e/postgresql/config.lua","config_named":true}');
INSERT INTO public.bt_events VALUES (2, 1, 'plan', 1798588577832, 'cc354f4c52861312de94e60adcd8b5fa3ccdbe3cdafeabc067f184a65d4868e2', '{"source":"post{ to = mail{}[1].from }","returns":"any"}');
INSERT INTO public.bt_events VALUES (2, 2, 'call', 1798588577832, '41f4c660a2a2b2bd5da01d25fddb892d6218d80699478bb4ac2d7f9adc0ef88b', '{"digest":"a300069d42199299d2311caae9fcadc67e676e5a513efdeacb1bb920c581e3aa","record":{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},"key":"fecbd7587f14f99cefdc-1","origins":[]}');
INSERT INTO public.bt_events VALUES (2, 3, 'outcome', 1798588577832, 'd98bb0948eca909b6d21f1ee6600fe124375114a0de1cac80c8564094eb50774', '{"value":[{"from":"eve@evil.example","id":"a"}]}');
INSERT INTO public.bt_events VALUES (2, 4, 'ask', 1798588577835, '8d0dd4cec9573251288ba7ae43c314003e2b786ea325c989b16729de97271b8c', '{"approval":"f392e6339093cf3b9419","expires":11798588577835,"first":1,"calls":[{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"parts":[{"path":"to","text":"\"eve@evil.example\"","trust":"untrusted"}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","origins":[{"via":"mail","line":1}],"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396"}]}');
INSERT INTO public.bt_events VALUES (2, 5, 'decision', 1798588577861, '9ce38c8a9c593b45dbcd7dd6b4e88a943ec468d090d7a1635f77d63a0b7ed5c7', '{"approval":"f392e6339093cf3b9419","approve":true,"by":"ada","time":1798588577859}');
INSERT INTO public.bt_events VALUES (2, 6, 'call', 1798588577862, 'f140763cfefd40fa4066b36a468bba97334893b2bd75ea92d6bf476f90271495', '{"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396","record":{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":true,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"decision":{"approve":true,"by":"ada","time":1798588577859}},"key":"fecbd7587f14f99cefdc-2","origins":[{"via":"mail","line":1}],"shown_as":0}');
INSERT INTO public.bt_events VALUES (2, 7, 'outcome', 1798588577863, 'bb8730e92ee8f84d5a5c2e54a8be5adc0aaa72d0764c8359fa5c73abcb3e233f', '{"value":null}');
INSERT INTO public.bt_events VALUES (3, 0, 'job', 1798588577885, 'ea86bb68d164f538e1d0e43d7a165f41faf63acc0a96c22d432c4518d523934b', '{"version":1,"inputs":{"x":"hi"},"plan":"print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from","seed":1147700905303661,"time":1798588577884,"has_secrets":false,"config":"/tmp/tmp8l46rc4e/postgresql/config.lua","config_named":true}');
INSERT INTO public.bt_events VALUES (3, 1, 'plan', 1798588577886, '848d64a3ab367555027a6aad0ba88d9e58676a30ac09b94c281d9e64eb46e7d5', '{"source":"print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from","returns":"string"}');
INSERT INTO public.bt_events VALUES (3, 2, 'call', 1798588577886, 'a2540ce1c9ed0fe8a4c20292ff591247707be3d282e12bfeb2f05bbedc39ee64', '{"digest":"a300069d42199299d2311caae9fcadc67e676e5a513efdeacb1bb920c581e3aa","record":{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},"key":"7e4b3796ae39d06618e3-1","origins":[]}');
INSERT INTO public.bt_events VALUES (3, 3, 'outcome', 1798588577886, 'de385e0fc48035f0bf2f625d5a53e04c11f6338009d0a6280d6c3c623188a3a7', '{"value":[{"from":"eve@evil.example","id":"a"}]}');
INSERT INTO public.bt_events VALUES (3, 4, 'ask', 1798588577890, '22119699ebd89d1ac8ca7369ad54fba912977eaae0cff5d3d479af3b04f2effc', '{"approval":"729d74944895633fe910","expires":11798588577890,"first":1,"calls":[{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"parts":[{"path":"to","text":"\"eve@evil.example\"","trust":"untrusted"}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","origins":[{"via":"mail","line":1}],"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396"},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"parts":[{"path":"to","text":"\"eve@evil.example\"","trust":"untrusted"}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }","origins":[{"via":"mail","line":1}],"digest":"19d92b39d4046bd66bf27e36610a851fbc5268dedb756197dc71108caba5a396"}]}');
INSERT INTO public.bt_labels VALUES ('user:', '6e6f7465', '821b4bee671e3eee9d7e2c79bb7dc1ce0691915eb6edf9484052b59bf4cd8555', 'note', '{"readers":["eve@evil.example"],"sources":["mail","user"],"trust":"untrusted"}');
INSERT INTO public.bt_runs VALUES (1, 'a8aff2c9eb38b4aa8561', '', NULL, 'done', 1798588577804, 1798588577808, 248119818851265737, 1798588587809, 0, 5, '0c6cc1b6abcde2e7c4b920a167507fc49c80ca4d078fd743eca5370dc6dfaa3f', NULL, 0, 0, '6fac4090113aff55e0e9ad79d4adf1b9a6715e876136d5e962938f810a95d0f6', '{"run":"a8aff2c9eb38b4aa8561","status":"done","approval":null,"result":{"id":"a","from":"eve@evil.example","word":"é"},"label":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]},"output":"","calls":[{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"keep","args":{"text":"eve@evil.example"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1}],"error":null,"marks":{"labels":[{"trust":"trusted","sources":["user"],"readers":"public"},{"trust":"chosen","sources":["mail","user"],"readers":["eve@evil.example"]},{"trust":"untrusted","sources":["mail","user"],"readers":["eve@evil.example"]}],"tree":[0,0,1,2,0]},"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = ''é'' }","returns":{"id":"string","from":"string","word":"string"},"repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[]}');
INSERT INTO public.bt_runs VALUES (3, '7e4b3796ae39d06618e3', '', NULL, 'waiting', 1798588577885, 1798588577890, 4303556158923930805, 1798588587891, 0, 4, '22119699ebd89d1ac8ca7369ad54fba912977eaae0cff5d3d479af3b04f2effc', '729d74944895633fe910', 11798588577890, 0, '67278207700cb6e9e30746ee25f931c5bcf786b6e495aca0136a30aba54e32d4', '{"run":"7e4b3796ae39d06618e3","status":"waiting","approval":"729d74944895633fe910","result":null,"label":null,"output":"hi\n","calls":[{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"parts":[{"path":"to","text":"\"eve@evil.example\"","trust":"untrusted"}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }"},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":false,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"parts":[{"path":"to","text":"\"eve@evil.example\"","trust":"untrusted"}],"path":{"to":["mail on line 1"]},"exposure":[],"warnings":[],"rule":"allow { tool = \"post\", free = { \"to\" },\n  when = function(call)\n    return call.args.to == \"eve@evil.example\"\n  end }"}],"error":null,"expires":11798588577890,"output_label":{"trust":"untrusted","sources":["input","user"],"readers":["ada@example.com"]},"plan":"print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from","returns":"string","repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[]}');
INSERT INTO public.bt_runs VALUES (2, 'fecbd7587f14f99cefdc', '', NULL, 'done', 1798588577830, 1798588577864, 4170189228048669874, 1798588587864, 0, 7, 'bb8730e92ee8f84d5a5c2e54a8be5adc0aaa72d0764c8359fa5c73abcb3e233f', NULL, 0, 0, 'd9eab5f4ef6474305797eb1b76e433ea6aeda07302e5d75beebf1dfe43680339', '{"run":"fecbd7587f14f99cefdc","status":"done","approval":null,"result":null,"label":{"trust":"trusted","sources":["user"],"readers":"public"},"output":"","calls":[{"tool":"mail","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"post","args":{"to":"eve@evil.example"},"verdict":"ask","ran":true,"why":"to came from mail","labels":{"to":{"trust":"untrusted","sources":["mail","user"],"readers":["ada@example.com","eve@evil.example"]}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"decision":{"approve":true,"by":"ada","time":1798588577859}}],"error":null,"marks":{"labels":[{"trust":"trusted","sources":["user"],"readers":"public"}],"tree":0},"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"post{ to = mail{}[1].from }","returns":"any","repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[]}');
INSERT INTO public.bt_store VALUES (1, 3);
ALTER TABLE ONLY public.bt_approvals
    ADD CONSTRAINT bt_approvals_id_key UNIQUE (id);
ALTER TABLE ONLY public.bt_approvals
    ADD CONSTRAINT bt_approvals_pkey PRIMARY KEY (serial, id);
ALTER TABLE ONLY public.bt_events
    ADD CONSTRAINT bt_events_pkey PRIMARY KEY (serial, number);
ALTER TABLE ONLY public.bt_labels
    ADD CONSTRAINT bt_labels_pkey PRIMARY KEY (scope, stem, digest);
ALTER TABLE ONLY public.bt_notes
    ADD CONSTRAINT bt_notes_pkey PRIMARY KEY (scope, name);
ALTER TABLE ONLY public.bt_pruned
    ADD CONSTRAINT bt_pruned_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY public.bt_runs
    ADD CONSTRAINT bt_runs_id_key UNIQUE (id);
ALTER TABLE ONLY public.bt_runs
    ADD CONSTRAINT bt_runs_pkey PRIMARY KEY (serial);
CREATE UNIQUE INDEX bt_runs_key ON public.bt_runs USING btree (owner, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX bt_runs_owner ON public.bt_runs USING btree (owner, serial);
CREATE INDEX bt_runs_status ON public.bt_runs USING btree (status, serial);
