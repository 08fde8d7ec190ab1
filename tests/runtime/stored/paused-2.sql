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
INSERT INTO public.bt_approvals VALUES (1, '97aa49ae1199a2876705', 1799300508500);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798695708491, 'e9e09bce471f9d3c8b4b8b07c65f2d51e58776e05e568f80b686fd86cf5815b1', '{"plan":"local n = refund{ text = memo{} } return n .. \" \" .. table.concat(llm.ask_each(\"?\", { \"a\", \"b\" }), \" \")","seed":4389953658025395,"time":1798695708491,"has_secrets":false,"config":"/tmp/tmpqj0l1eyt/postgresql/config.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"caller_tools":null,"traceparent":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"tag":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798695708492, '153306b9ca09e48aa4358d2e5c5fe3901c54227312aa79628b29be90f423479b', '{"source":"local n = refund{ text = memo{} } return n .. \" \" .. table.concat(llm.ask_each(\"?\", { \"a\", \"b\" }), \" \")","returns":"string","conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (1, 2, 'call', 1798695708492, '864a9620d187482cdc1f91d7042e57b59fe768bbe82932a56740693b8c2dbe4c', '{"call":1,"digest":"b033403bbbcfe4eb1111a714829305f49616c6fcda8b4a0abee6bc9645b0889e","key":"be9465c0fce27286e15a-e3fae19209973ece","effect":false,"course":"start","place":-1,"record":{"tool":"memo","args":{},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 3, 'outcome', 1798695708492, 'c50309d96c52366d4c99d92740019b73e8cd0aff5f9fa136e39e554d3cbf759c', '{"call":1,"kind":"value","value":"memo","error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 4, 'readers', 1798695708494, 'ebe59315b4bf98350a2d6c08c1e46c426a2d1c9bcc88f60a46395e87d6df1374', '{"readers":["ada@example.com","person10@example.com","person11@example.com","person12@example.com","person13@example.com","person14@example.com","person15@example.com","person16@example.com","person17@example.com","person18@example.com","person19@example.com","person1@example.com","person20@example.com","person2@example.com","person3@example.com","person4@example.com","person5@example.com","person6@example.com","person7@example.com","person8@example.com","person9@example.com"],"format":2}');
INSERT INTO public.bt_events VALUES (1, 5, 'call', 1798695708494, 'edefaf89c9f93ba91cf41cd2b4995dc1392961a3b4d7dfca4bcb4f7d2d638949', '{"call":2,"digest":"f89ef6888383eae70969024be9083f5437ae646dd0ed9406f9018309ef29e2a4","key":"be9465c0fce27286e15a-6c7eba16a02a7e69","effect":true,"course":"start","place":-1,"record":{"tool":"refund","args":{"text":"memo"},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{"text":{"trust":"untrusted","sources":["memo","user"],"readers":{"set":0}}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[{"via":"memo","line":1}],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 6, 'outcome', 1798695708498, '027788a009702b7fad4c2efdcbee11bc783326b22ffae825f679e22e85f454e3', '{"call":2,"kind":"doubt","value":null,"error":{"kind":"tool","message":"its command was killed by a signal","code":null},"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":"native","format":2}');
INSERT INTO public.bt_events VALUES (1, 7, 'ask', 1798695708500, '0a25e5fe0a58eefbab60e8edb213c0ade4a43a2f348f99264110b5d185f9db41', '{"approval":"97aa49ae1199a2876705","expires":1799300508500,"first":1,"calls":[{"tool":"refund","args":{"text":"memo"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and got no answer (its command was killed by a signal), so it may or may not have had its effect","grants":null,"labels":{"text":{"trust":"untrusted","sources":["memo","user"],"readers":{"set":0}}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"in doubt","decision":null,"corrected":null,"planned":null,"digest":"f89ef6888383eae70969024be9083f5437ae646dd0ed9406f9018309ef29e2a4","origins":[{"via":"memo","line":1}],"needs_result":true,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It was held back: in doubt: this call was started and got no answer (its command was killed by a signal), so it may or may not have had its effect."],"parts":[{"path":"text","parameter":"text","text":"\"memo\"","trust":"untrusted","origins":[{"via":"memo","line":1}],"origin":"It depends on the result of memo."}],"path":{"text":["memo on line 1"]},"exposure":[],"warnings":[],"rule":null,"evidence":[{"path":"text","role":"content","value":null,"in_request":null,"passages":[{"source":"the result of memo","field":null,"about":[],"before":"","match":"memo","after":""}],"places":1,"findings":[]}],"doubt":{"started":1798695708494,"key":"be9465c0fce27286e15a-6c7eba16a02a7e69"}}],"format":2}');
INSERT INTO public.bt_events VALUES (1, 8, 'decision', 1798695708516, 'e87acc27e8bec0f666ebd28b82c4d046a0eeb6c399b74eae30928fa757b4684f', '{"approval":"97aa49ae1199a2876705","approve":true,"refuse":null,"done":true,"result":7,"grant":false,"set":null,"by":"root","person":"root","reason":null,"time":1798695708512,"format":2}');
INSERT INTO public.bt_events VALUES (1, 9, 'call', 1798695708517, 'e906fedb814a64db36c38592661a474084a081770c3ded7b0330dc3061d6e0e1', '{"call":2,"digest":"f89ef6888383eae70969024be9083f5437ae646dd0ed9406f9018309ef29e2a4","key":"be9465c0fce27286e15a-6c7eba16a02a7e69","effect":true,"course":"take as done","place":0,"record":{"tool":"refund","args":{"text":"memo"},"verdict":"ask","ran":true,"why":"in doubt: this call was started and got no answer (its command was killed by a signal), so it may or may not have had its effect","grants":null,"labels":{"text":{"trust":"untrusted","sources":["memo","user"],"readers":{"set":0}}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"in doubt","decision":{"approve":true,"by":"root","person":"root","accepted_by":null,"reason":null,"grant":false,"time":1798695708512},"corrected":null,"planned":null},"origins":[{"via":"memo","line":1}],"outcome":{"kind":"value","value":7,"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null},"format":2}');
INSERT INTO public.bt_events VALUES (1, 10, 'partial', 1798695708525, '5c1c8d505d77353a1ca468742e8bf3629d7f0a5da46cfff402e05a1fc08e8bbe', '{"digest":"f746875709b3bdac0dc6428ea64d98ffe8e56b8dc887e289e85ca9c0da876f49","answers":[[0,"first"]],"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":2},"format":2}');
INSERT INTO public.bt_events VALUES (1, 11, 'pause', 1798695708526, '86a4b8ad7c9281e005bb606128afb412473914502af5bfd3e6e8c99a0d36c80d', '{"planner":false,"why":"openai:scripted-reader: HTTP 429: the rate limit was reached","until":1798695709526,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_runs VALUES (1, 'be9465c0fce27286e15a', '', NULL, 'waiting', 1798695708491, 1798695708526, 894631560691144773, 1798695718527, 0, 11, '86a4b8ad7c9281e005bb606128afb412473914502af5bfd3e6e8c99a0d36c80d', NULL, 0, 0, 1798695709526, 'a25f0a47a8ef3c303855c1ee3f670d6853541bb31c7a725ce4fc3f04c4c7bbfc', '{"run":"be9465c0fce27286e15a","status":"waiting","approval":null,"result":null,"label":null,"output":"","calls":[{"tool":"memo","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},{"tool":"refund","args":{"text":"memo"},"verdict":"ask","ran":true,"why":"in doubt: this call was started and got no answer (its command was killed by a signal), so it may or may not have had its effect","labels":{"text":{"trust":"untrusted","sources":["memo","user"],"readers":{"set":0}}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"decision":{"approve":true,"by":"root","person":"root","time":1798695708512}}],"error":null,"expires":null,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"local n = refund{ text = memo{} } return n .. \" \" .. table.concat(llm.ask_each(\"?\", { \"a\", \"b\" }), \" \")","returns":"string","repairs":0,"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":2,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":2}},"warnings":["the run waits for the reader: openai:scripted-reader: HTTP 429: the rate limit was reached"],"pending":null,"needs":"model","resume_at":1798695709526,"marks":null,"cause":null,"terms":null,"heard":null,"format":2,"readers":[["ada@example.com","person10@example.com","person11@example.com","person12@example.com","person13@example.com","person14@example.com","person15@example.com","person16@example.com","person17@example.com","person18@example.com","person19@example.com","person1@example.com","person20@example.com","person2@example.com","person3@example.com","person4@example.com","person5@example.com","person6@example.com","person7@example.com","person8@example.com","person9@example.com"]]}');
INSERT INTO public.bt_spent VALUES ('53a0adcc229f407e9ef62128db8937ac82f50ad5765c9546832f203c68af30f4', 'be9465c0fce27286e15a', 2);
INSERT INTO public.bt_store VALUES (2, 1);
INSERT INTO public.bt_tools VALUES ('memo', 1);
INSERT INTO public.bt_tools VALUES ('refund', 1);
INSERT INTO public.bt_tools VALUES (' root', 1);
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
