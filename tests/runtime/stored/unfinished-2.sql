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
INSERT INTO public.bt_approvals VALUES (1, 'e59391dfd190fba0f780', 11798695705292);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798695705262, '12a8209c97c28d15874d6e2392c6ec5083337625d83acaffe9fefb2650286a93', '{"request":"Pay","tag":{"token":"client"},"seed":6144100934832006,"time":1798695705261,"has_secrets":false,"config":"/tmp/tmp33ocezdy/postgresql/bactrian.lua","config_named":true,"version":2,"instructions":null,"plan":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"caller_tools":null,"traceparent":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798695705271, 'b0404a4febdb167cd830692aea820a8c0610f8a63d8b4e82366ed67bf39506e1', '{"source":"local words = llm.ask_each(\"Which?\", { \"a\", \"b\" }) words[3] = llm.ask(\"When?\", \"c\")\npost{ text = \"planned\" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, \" \")\n","returns":"string","conversation":[{"role":"assistant","content":"```lua\nlocal words = llm.ask_each(\"Which?\", { \"a\", \"b\" }) words[3] = llm.ask(\"When?\", \"c\")\npost{ text = \"planned\" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, \" \")\n```"}],"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"format":2}');
INSERT INTO public.bt_events VALUES (1, 2, 'answer', 1798695705279, 'f28e39c32a37de943dc372cf8b1ddc2700e48d58f3698e7317acfdf8b8ff5617', '{"digest":"299c6d5c25668648d51e738d89438192f1bc001d8b2292e5bac2870d6cc30da5","via":"llm.ask_each","line":1,"origins":[],"value":["paid","paid"],"error":null,"usage":{"input_tokens":20,"output_tokens":10,"cached_tokens":8,"requests":2},"was_ahead":false,"format":2}');
INSERT INTO public.bt_events VALUES (1, 3, 'answer', 1798695705284, '936758ef6a0c6498d0fa0aabbe502b606db66331bbc7443509237bf74ef78035', '{"digest":"18e3827529ef73439dff0ad236303ce10f6c58474c1748eb6235bbabfe5f919e","via":"llm.ask","line":1,"origins":[],"value":"paid","error":null,"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"was_ahead":false,"format":2}');
INSERT INTO public.bt_events VALUES (1, 4, 'call', 1798695705284, 'd7cfb3e065a650dbd85b5bdfe8535216d671a07dcb6dfd6371eab1ce68c12a16', '{"call":1,"digest":"af44ad164bf3cb92e49c551eaf63e582d18beb20afb76442eb1298f812f1ac4e","key":"c3de94f7f7a94d1409c2-d4ca67161ca391ec","effect":true,"course":"start","place":-1,"record":{"tool":"post","args":{"text":"planned"},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 5, 'outcome', 1798695705292, '064172d168ad0578368a547fb20606ca7f5af642dce17f614e318c028023a1a5', '{"call":1,"kind":"value","value":null,"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":"native","format":2}');
INSERT INTO public.bt_events VALUES (1, 6, 'ask', 1798695705292, '8e27499ecb180a3cdd2b6eba7bb176c2eaac7a52bfaf53effbdb51fcf4c4f1bb', '{"approval":"e59391dfd190fba0f780","expires":11798695705292,"first":1,"calls":[{"tool":"pay","args":{"sum":1},"verdict":"ask","ran":false,"why":"pay is irreversible","grants":null,"labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"288c2fdf42f14b8a5bddd1ae8aee2607e199f1c867b0295e8c643463badf7a81","origins":[],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"1","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 1\n  end }","correctable":true,"evidence":[]},{"tool":"pay","args":{"sum":2},"verdict":"ask","ran":false,"why":"pay is irreversible","grants":null,"labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"e82db4a18bf77f07bc351207f1796c694364ff14130354a09e0b97b21475ed56","origins":[],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"2","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 2\n  end }","correctable":true,"evidence":[]}],"format":2}');
INSERT INTO public.bt_events VALUES (2, 0, 'job', 1798695705297, '69fa28de810b6cac0b3c6a1094f05d64f80c0e019f0d270ab639bc11dddb1e09', '{"client_tools":[{"name":"fetch"}],"terms_digest":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","request":"Go","tag":{"planning":true,"token":"client"},"dialogue":{"together":true,"is_quoted":false,"labels":[],"context":[],"turns":[]},"seed":4772343517434299,"time":1798695705297,"has_secrets":false,"config":"/tmp/tmp33ocezdy/postgresql/bactrian.lua","config_named":true,"version":2,"instructions":null,"plan":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"caller_tools":null,"traceparent":null,"returns":null,"first_call":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (2, 1, 'plan', 1798695705299, '508deb5bbd26a2ef1e7c8953554807685a20f09e061990dc130b9db04782a58d', '{"source":"return fetch{}\n","returns":"any","conversation":[{"role":"assistant","content":"```lua\nreturn fetch{}\n```"}],"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"format":2}');
INSERT INTO public.bt_events VALUES (2, 2, 'call', 1798695705299, '13534000196217ed879c1aff3991cc0c918dae8d3f3c7ea09b3af3f2f1266909', '{"call":1,"digest":"ab4fa2b33522317a793cc38a8bf2404e41efeccdb8e71c54b5f7b3d95188c4c8","key":"6a03a95b860e59bba284-c982bb823fb4f8e4","effect":false,"course":"start","place":-1,"record":{"tool":"fetch","args":{},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 3, 'pending', 1798695705299, '8131930933c9d88fcad62ec74f18ea8fc49885bccf5c0d1a7792b7f1f49f47b4', '{"call":1,"format":2}');
INSERT INTO public.bt_events VALUES (3, 0, 'job', 1798695705301, '05ce7dad7a1fdd2b00585f7b7b0f063211f6a3163984979a698ad2dccea9b0d7', '{"plan":"post{ text = \"cut short\" } return \"posted\"","tag":{"token":"client"},"seed":5429486775926044,"time":1798695705301,"has_secrets":false,"config":"/tmp/tmp33ocezdy/postgresql/bactrian.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"caller_tools":null,"traceparent":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (3, 1, 'plan', 1798695705301, '9729ce28090b5b47fb8454c7bbbd68fd8e73d2c59ac8a9fa7940d52e3aac32ea', '{"source":"post{ text = \"cut short\" } return \"posted\"","returns":"string","conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (3, 2, 'call', 1798695705301, 'f9b9cb6f0df116c734e6437c20006df46f6440d5de762bb08566dfd2a809da9b', '{"call":1,"digest":"81184e7f415102bf87fd61d9539c85bc7f4bd6dfff0512f83541377dd0c332b3","key":"b22420e633411b955fdf-9227340f97252537","effect":true,"course":"start","place":-1,"record":{"tool":"post","args":{"text":"cut short"},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_runs VALUES (1, 'c3de94f7f7a94d1409c2', '', NULL, 'waiting', 1798695705262, 1798695705292, 3095135950886832589, 1798695706293, 0, 6, '8e27499ecb180a3cdd2b6eba7bb176c2eaac7a52bfaf53effbdb51fcf4c4f1bb', 'e59391dfd190fba0f780', 11798695705292, 0, 0, 'b393e6b55157380e74c652906bc25292b8182a05ef442c139767ce74f076515f', '{"run":"c3de94f7f7a94d1409c2","status":"waiting","approval":"e59391dfd190fba0f780","result":null,"label":null,"output":"","calls":[{"tool":"post","args":{"text":"planned"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"isolation":"native"},{"tool":"pay","args":{"sum":1},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"1","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 1\n  end }","correctable":true,"evidence":[]},{"tool":"pay","args":{"sum":2},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"2","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 2\n  end }","correctable":true,"evidence":[]}],"error":null,"expires":11798695705292,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"local words = llm.ask_each(\"Which?\", { \"a\", \"b\" }) words[3] = llm.ask(\"When?\", \"c\")\npost{ text = \"planned\" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, \" \")\n","returns":"string","repairs":0,"usage":{"input_tokens":40,"output_tokens":20,"cached_tokens":16,"requests":4,"planner":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"quarantine":{"input_tokens":30,"output_tokens":15,"cached_tokens":12,"requests":3}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":null,"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
INSERT INTO public.bt_runs VALUES (2, '6a03a95b860e59bba284', '', NULL, 'waiting', 1798695705297, 1798695705299, 2015075510581538567, 1798695706300, 0, 3, '8131930933c9d88fcad62ec74f18ea8fc49885bccf5c0d1a7792b7f1f49f47b4', NULL, 0, 0, 0, '8a53f9d9e1ccc4f717a82dc85fd84478c723267357ccb319c729084586dabe34', '{"run":"6a03a95b860e59bba284","status":"waiting","approval":null,"result":null,"label":null,"output":"","calls":[{"tool":"fetch","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1}],"error":null,"expires":null,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"return fetch{}\n","returns":"any","repairs":0,"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1,"planner":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":{"tool":"fetch","args":{},"key":"6a03a95b860e59bba284-c982bb823fb4f8e4","others":[]},"needs":null,"resume_at":null,"marks":null,"cause":null,"terms":null,"heard":{"seen":{"trust":"untrusted","sources":["fetch","user"],"readers":[]},"results":{},"withheld":[]},"format":2,"readers":null}');
INSERT INTO public.bt_runs VALUES (3, 'b22420e633411b955fdf', '', NULL, 'running', 1798695705301, 1798695705301, 573161545128484227, 1798695706302, 0, 2, 'f9b9cb6f0df116c734e6437c20006df46f6440d5de762bb08566dfd2a809da9b', NULL, 0, 0, 0, NULL, NULL);
INSERT INTO public.bt_store VALUES (2, 3);
INSERT INTO public.bt_tools VALUES ('post', 1);
INSERT INTO public.bt_tools VALUES ('pay', 1);
INSERT INTO public.bt_tools VALUES ('fetch', 2);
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
