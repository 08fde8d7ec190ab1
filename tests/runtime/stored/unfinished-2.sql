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
INSERT INTO public.bt_approvals VALUES (1, '050612e10315bf416ea9', 11798690113570);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798690112682, 'f54f15db13b3496751d681bad7745eac03230f781cb6e9c12a6820242149cfa9', '{"request":"Pay","tag":{"token":"client"},"seed":1142538272304209,"time":1798690112682,"has_secrets":false,"config":"/tmp/tmpz8e_m38u/postgresql/bactrian.lua","config_named":true,"version":2,"instructions":null,"plan":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798690112813, 'bf9c54341e244cec64a09ae4d3f0b974331eb581476896a77196248dbe0610af', '{"source":"local words = llm.ask_each(\"Which?\", { \"a\", \"b\" }) words[3] = llm.ask(\"When?\", \"c\")\npost{ text = \"planned\" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, \" \")\n","returns":"string","conversation":[{"role":"assistant","content":"```lua\nlocal words = llm.ask_each(\"Which?\", { \"a\", \"b\" }) words[3] = llm.ask(\"When?\", \"c\")\npost{ text = \"planned\" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, \" \")\n```"}],"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"format":2}');
INSERT INTO public.bt_events VALUES (1, 2, 'answer', 1798690113179, '42a4ecf5d765ef4b13268afa36eca7aadd5f41faa9b067c73051595c7b1464c7', '{"digest":"299c6d5c25668648d51e738d89438192f1bc001d8b2292e5bac2870d6cc30da5","via":"llm.ask_each","line":1,"origins":[],"value":["paid","paid"],"error":null,"usage":{"input_tokens":20,"output_tokens":10,"cached_tokens":8,"requests":2},"was_ahead":false,"format":2}');
INSERT INTO public.bt_events VALUES (1, 3, 'answer', 1798690113315, '80d1c1c94859bba62674c56ac405fd2c9995a8ec2a5ec2a5428dbfb9cff173a9', '{"digest":"18e3827529ef73439dff0ad236303ce10f6c58474c1748eb6235bbabfe5f919e","via":"llm.ask","line":1,"origins":[],"value":"paid","error":null,"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"was_ahead":false,"format":2}');
INSERT INTO public.bt_events VALUES (1, 4, 'call', 1798690113321, '19aab2c2bf331dcb083fa170ccfc46ce295fbc27685968a9ce7584762412d3e0', '{"call":1,"digest":"af44ad164bf3cb92e49c551eaf63e582d18beb20afb76442eb1298f812f1ac4e","key":"f1dda96e3cea46defb31-872bcb0514c42478","effect":true,"course":"start","place":-1,"record":{"tool":"post","args":{"text":"planned"},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 5, 'outcome', 1798690113549, 'fbc0e471f98c409bcf9d69a462f889980141a6d297ca8db4223635e7f9d61029', '{"call":1,"kind":"value","value":null,"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":"native","format":2}');
INSERT INTO public.bt_events VALUES (1, 6, 'ask', 1798690113570, 'da1651af30db70a1e508c65f27bfed7825f537d6ae58dbf58d38a3d4d568373b', '{"approval":"050612e10315bf416ea9","expires":11798690113570,"first":1,"calls":[{"tool":"pay","args":{"sum":1},"verdict":"ask","ran":false,"why":"pay is irreversible","grants":null,"labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"288c2fdf42f14b8a5bddd1ae8aee2607e199f1c867b0295e8c643463badf7a81","origins":[],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"1","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 1\n  end }","correctable":true,"evidence":[]},{"tool":"pay","args":{"sum":2},"verdict":"ask","ran":false,"why":"pay is irreversible","grants":null,"labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"e82db4a18bf77f07bc351207f1796c694364ff14130354a09e0b97b21475ed56","origins":[],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"2","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 2\n  end }","correctable":true,"evidence":[]}],"format":2}');
INSERT INTO public.bt_events VALUES (2, 0, 'job', 1798690113763, '8076572cc879c9756b1772af0685daeb9f8de6a4c84b4af969911c29ef608c4d', '{"request":"Go","client_tools":[{"name":"fetch"}],"tag":{"token":"client"},"seed":6873721712814146,"time":1798690113763,"has_secrets":false,"config":"/tmp/tmpz8e_m38u/postgresql/bactrian.lua","config_named":true,"version":2,"instructions":null,"plan":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (2, 1, 'plan', 1798690113779, '07c99e5ba751c9deae3d530d44a61a420d05a9c05de54d4b3fd7400322278087', '{"source":"return fetch{}\n","returns":"any","conversation":[{"role":"assistant","content":"```lua\nreturn fetch{}\n```"}],"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"format":2}');
INSERT INTO public.bt_events VALUES (2, 2, 'call', 1798690113815, '1417df2c95adc9290c17ead20089af15bdaa324f973da9836476a84bf299bd5e', '{"call":1,"digest":"ab4fa2b33522317a793cc38a8bf2404e41efeccdb8e71c54b5f7b3d95188c4c8","key":"826ef68e96b0e982fb1a-225b8dea95dbdd2f","effect":false,"course":"start","place":-1,"record":{"tool":"fetch","args":{},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (2, 3, 'pending', 1798690113815, 'c9da9b0c75b1015e2e43e4429c6679e3ddc5da2913f62aeb1ba4bf5f07b1942c', '{"call":1,"format":2}');
INSERT INTO public.bt_events VALUES (3, 0, 'job', 1798690113978, '33c7ed514946e5ff06f7091621df420dbc458201422da124a1de5cbce50b700c', '{"plan":"post{ text = \"cut short\" } return \"posted\"","tag":{"token":"client"},"seed":7593971463219739,"time":1798690113978,"has_secrets":false,"config":"/tmp/tmpz8e_m38u/postgresql/bactrian.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (3, 1, 'plan', 1798690114011, '65501848a695c300aad058c7fa272021a350e0c11625e16b387539c192d00d90', '{"source":"post{ text = \"cut short\" } return \"posted\"","returns":"string","conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (3, 2, 'call', 1798690114011, '2e56fe6a2947508ace4fbf946dad2cb86d2971042f493c27a51a962e2070defc', '{"call":1,"digest":"81184e7f415102bf87fd61d9539c85bc7f4bd6dfff0512f83541377dd0c332b3","key":"44c2bab38f7cebca2f2e-c9011b34f05fd161","effect":true,"course":"start","place":-1,"record":{"tool":"post","args":{"text":"cut short"},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_runs VALUES (1, 'f1dda96e3cea46defb31', '', NULL, 'waiting', 1798690112682, 1798690113570, 436849641342463960, 1798690114570, 0, 6, 'da1651af30db70a1e508c65f27bfed7825f537d6ae58dbf58d38a3d4d568373b', '050612e10315bf416ea9', 11798690113570, 0, 0, 'ed0db125c1178ed6acafae8091497faaa0b6631e53988b946936b6682bafabf5', '{"run":"f1dda96e3cea46defb31","status":"waiting","approval":"050612e10315bf416ea9","result":null,"label":null,"output":"","calls":[{"tool":"post","args":{"text":"planned"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"isolation":"native"},{"tool":"pay","args":{"sum":1},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"1","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 1\n  end }","correctable":true,"evidence":[]},{"tool":"pay","args":{"sum":2},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"2","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 2\n  end }","correctable":true,"evidence":[]}],"error":null,"expires":11798690113570,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"local words = llm.ask_each(\"Which?\", { \"a\", \"b\" }) words[3] = llm.ask(\"When?\", \"c\")\npost{ text = \"planned\" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, \" \")\n","returns":"string","repairs":0,"usage":{"input_tokens":40,"output_tokens":20,"cached_tokens":16,"requests":4,"planner":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"quarantine":{"input_tokens":30,"output_tokens":15,"cached_tokens":12,"requests":3}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":null,"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
INSERT INTO public.bt_runs VALUES (2, '826ef68e96b0e982fb1a', '', NULL, 'waiting', 1798690113763, 1798690113852, 4351218151389379406, 1798690114854, 0, 3, 'c9da9b0c75b1015e2e43e4429c6679e3ddc5da2913f62aeb1ba4bf5f07b1942c', NULL, 0, 0, 0, '19133de6ecaaa067b4865677098b3c90ec2d92fed34e08b08f12c830a5bce04a', '{"run":"826ef68e96b0e982fb1a","status":"waiting","approval":null,"result":null,"label":null,"output":"","calls":[{"tool":"fetch","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1}],"error":null,"expires":null,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"return fetch{}\n","returns":"any","repairs":0,"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1,"planner":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":{"tool":"fetch","args":{},"key":"826ef68e96b0e982fb1a-225b8dea95dbdd2f","others":null},"needs":null,"resume_at":null,"marks":null,"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
INSERT INTO public.bt_runs VALUES (3, '44c2bab38f7cebca2f2e', '', NULL, 'running', 1798690113978, 1798690114011, 3545679311056871931, 1798690115230, 0, 2, '2e56fe6a2947508ace4fbf946dad2cb86d2971042f493c27a51a962e2070defc', NULL, 0, 0, 0, NULL, NULL);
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
