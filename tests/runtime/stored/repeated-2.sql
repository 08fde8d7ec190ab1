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
INSERT INTO public.bt_approvals VALUES (1, 'cbe31a883172315542b2', 11798695707374);
INSERT INTO public.bt_approvals VALUES (1, '383e07c09931d096faec', 11798695707396);
INSERT INTO public.bt_approvals VALUES (1, 'f4e6f35fdd413bf5e175', 11798695707422);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798695706369, 'd976d89c337befeece1d3e09b6c9a97b3d45cfe1e2291720fe8113e1e5234543', '{"plan":"repeat until pcall(post, { text = \"again\" }) return pay{ sum = 3 }","seed":29901785359519,"time":1798695706369,"has_secrets":false,"config":"/tmp/tmp1zae6v1c/postgresql/config.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"caller_tools":null,"traceparent":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"tag":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798695706371, '69a965957737ee2cb0f495f98b1f2a7cb4f9d1711902b284d0682748dfc30871', '{"source":"repeat until pcall(post, { text = \"again\" }) return pay{ sum = 3 }","returns":"any","conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (1, 2, 'call', 1798695706371, '3d1da91a2f879ec1a67cc3b2f867c60cfb561794f20513b8ecd1df6eba9cfa69', '{"call":1,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","key":"408d7ecbf7d94a50518c-d3ba08e8d6fe19b9","effect":true,"course":"start","place":-1,"record":{"tool":"post","args":{"text":"again"},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 3, 'takeover', 1798695707374, 'cf428d13787bf51d81ecf943e9824046b3bc4139362390e4ea916507ee83af35', '{"format":2}');
INSERT INTO public.bt_events VALUES (1, 4, 'ask', 1798695707374, '2d6ddf20d5f5d896762801f4223f175901e83747948376f88b9d04a0880b7c40', '{"approval":"cbe31a883172315542b2","expires":11798695707374,"first":0,"calls":[{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and left no outcome, so it may or may not have had its effect","grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"in doubt","decision":null,"corrected":null,"planned":null,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","origins":[],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It was held back: in doubt: this call was started and left no outcome, so it may or may not have had its effect."],"parts":[{"path":"text","parameter":"text","text":"\"again\"","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":null,"evidence":[],"doubt":{"started":1798695706371,"key":"408d7ecbf7d94a50518c-d3ba08e8d6fe19b9"}}],"format":2}');
INSERT INTO public.bt_events VALUES (1, 5, 'decision', 1798695707394, '9a2eb5f0500ec5449a5d6735df46f6cb040b947496dad4831dc2ecf60925d477', '{"approval":"cbe31a883172315542b2","approve":false,"refuse":null,"done":false,"result":null,"grant":false,"set":null,"by":"root","person":"root","reason":null,"time":1798695707391,"format":2}');
INSERT INTO public.bt_events VALUES (1, 6, 'call', 1798695707396, '288483ec86c501a797e289fdcca47b054511917023bcc8f13ced08a9081daf68', '{"call":1,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","key":"408d7ecbf7d94a50518c-d3ba08e8d6fe19b9","effect":true,"course":"refuse","place":0,"record":{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and left no outcome, so it may or may not have had its effect","grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"in doubt","decision":{"approve":false,"by":"root","person":"root","accepted_by":null,"reason":null,"grant":false,"time":1798695707391},"corrected":null,"planned":null},"origins":[],"outcome":{"kind":"error","value":null,"error":{"kind":"rejected","message":"a person rejected the call","code":null},"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null},"format":2}');
INSERT INTO public.bt_events VALUES (1, 7, 'ask', 1798695707396, '4158d601cc40bb51a72a78ed093be18e7446810bd9992b66a1634871fcf35201', '{"approval":"383e07c09931d096faec","expires":11798695707396,"first":1,"calls":[{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: the same call was started earlier, and may or may not have had its effect","grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"untrusted","sources":["post","user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"repeats doubt","decision":null,"corrected":null,"planned":null,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","origins":[{"via":"post","line":1}],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It was held back: in doubt: the same call was started earlier, and may or may not have had its effect.","Whether it is made at all depends on the result of post."],"parts":[{"path":"text","parameter":"text","text":"\"again\"","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":null,"evidence":[],"doubt":{"started":1798695706371,"key":"408d7ecbf7d94a50518c-d3ba08e8d6fe19b9"}}],"format":2}');
INSERT INTO public.bt_events VALUES (1, 8, 'decision', 1798695707414, '51987aa5e699a886cef62d75ee754fc61aed747430bc456819de3592aec6cbfc', '{"approval":"383e07c09931d096faec","approve":true,"refuse":null,"done":false,"result":null,"grant":false,"set":null,"by":"root","person":"root","reason":null,"time":1798695707411,"format":2}');
INSERT INTO public.bt_events VALUES (1, 9, 'call', 1798695707415, '2f6397ce8ef0884d9d0f10b95ac4aa81c1b0d80bd824634c4672e6d8aca973ae', '{"call":2,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","key":"408d7ecbf7d94a50518c-d3ba08e8d6fe19b9","effect":true,"course":"start approved","place":0,"record":{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":true,"why":"in doubt: the same call was started earlier, and may or may not have had its effect","grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"untrusted","sources":["post","user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"repeats doubt","decision":{"approve":true,"by":"root","person":"root","accepted_by":null,"reason":null,"grant":false,"time":1798695707411},"corrected":null,"planned":null},"origins":[{"via":"post","line":1}],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 10, 'outcome', 1798695707422, '121e0ab30d934a3848f001655c591bc06fec53d91ad2bfee046034b97beaca78', '{"call":2,"kind":"value","value":null,"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":"native","format":2}');
INSERT INTO public.bt_events VALUES (1, 11, 'ask', 1798695707422, 'c1e438473265b9eabc0561b6f5446c713643604decd3afd4e31f029cb9dd6bad', '{"approval":"f4e6f35fdd413bf5e175","expires":11798695707422,"first":2,"calls":[{"tool":"pay","args":{"sum":3},"verdict":"ask","ran":false,"why":"pay is irreversible","grants":null,"labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"9597c550b53e2123a8681cc2898e146c10d20e094d76380957183b519ae80b5b","origins":[],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"3","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 3\n  end }","correctable":true,"evidence":[]}],"format":2}');
INSERT INTO public.bt_runs VALUES (1, '408d7ecbf7d94a50518c', '', NULL, 'waiting', 1798695706369, 1798695707422, 2804203482627034351, 1798695708423, 0, 11, 'c1e438473265b9eabc0561b6f5446c713643604decd3afd4e31f029cb9dd6bad', 'f4e6f35fdd413bf5e175', 11798695707422, 0, 0, '2b0676bf4e174ce9a12e79c9a575e6373e4b2b88a1e8180340a1832571a2ffcc', '{"run":"408d7ecbf7d94a50518c","status":"waiting","approval":"f4e6f35fdd413bf5e175","result":null,"label":null,"output":"","calls":[{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and left no outcome, so it may or may not have had its effect","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"decision":{"approve":false,"by":"root","person":"root","time":1798695707391}},{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":true,"why":"in doubt: the same call was started earlier, and may or may not have had its effect","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"untrusted","sources":["post","user"],"readers":"public"},"line":1,"in_doubt":true,"decision":{"approve":true,"by":"root","person":"root","time":1798695707411},"isolation":"native"},{"tool":"pay","args":{"sum":3},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"3","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 3\n  end }","correctable":true,"evidence":[]}],"error":null,"expires":11798695707422,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"repeat until pcall(post, { text = \"again\" }) return pay{ sum = 3 }","returns":"any","repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":null,"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
INSERT INTO public.bt_store VALUES (2, 1);
INSERT INTO public.bt_tools VALUES ('post', 1);
INSERT INTO public.bt_tools VALUES (' root', 1);
INSERT INTO public.bt_tools VALUES ('pay', 1);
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
