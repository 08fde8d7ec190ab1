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
INSERT INTO public.bt_approvals VALUES (1, '4fe50541f5afb6b04406', 11798690178038);
INSERT INTO public.bt_approvals VALUES (1, '92214437f7b4496cc47e', 11798690178925);
INSERT INTO public.bt_approvals VALUES (1, 'd029c40671805ebd34a4', 11798690179966);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798690176323, 'b75a549bfa30b7004a77491511d146777b54dd114a02acf3de6c344e9d5d066f', '{"plan":"repeat until pcall(post, { text = \"again\" }) return pay{ sum = 3 }","seed":1236889760141898,"time":1798690176322,"has_secrets":false,"config":"/tmp/tmpd88hlj3u/postgresql/config.lua","config_named":true,"version":2,"request":null,"instructions":null,"user":null,"requester":null,"timezone":null,"inputs":null,"trusted_inputs":null,"handles":null,"continue":null,"turns":null,"earlier_turns":null,"audience":null,"tools":null,"client_tools":null,"returns":null,"first_call":null,"terms_digest":null,"dialogue":null,"tag":null,"now":null,"guard":null}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798690176333, 'be262ab80defc1d894d3ea0d69295b923510929e8e8fe1fe925d891d240e69a7', '{"source":"repeat until pcall(post, { text = \"again\" }) return pay{ sum = 3 }","returns":"any","conversation":null,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"format":2}');
INSERT INTO public.bt_events VALUES (1, 2, 'call', 1798690176333, 'e3e25d12173bbf3b0189233f5585226829da89a36dfdd67917ec925f679cb0a8', '{"call":1,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","key":"6b774867994f6ef80010-4d1a289c791f65f2","effect":true,"course":"start","place":-1,"record":{"tool":"post","args":{"text":"again"},"verdict":"allow","ran":true,"why":null,"grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null},"origins":[],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 3, 'takeover', 1798690177989, 'f77c56620f906110647083582c12336ffef7c638128516091d148ceb5a2dadaa', '{"format":2}');
INSERT INTO public.bt_events VALUES (1, 4, 'ask', 1798690178038, '9d0130c9339ed4372332b7ca5ca7b291d21b014bd9d22d41f29e454567ad2c42', '{"approval":"4fe50541f5afb6b04406","expires":11798690178038,"first":0,"calls":[{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and left no outcome, so it may or may not have had its effect","grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"in doubt","decision":null,"corrected":null,"planned":null,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","origins":[],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It was held back: in doubt: this call was started and left no outcome, so it may or may not have had its effect."],"parts":[{"path":"text","parameter":"text","text":"\"again\"","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":null,"evidence":[],"doubt":{"started":1798690176333,"key":"6b774867994f6ef80010-4d1a289c791f65f2"}}],"format":2}');
INSERT INTO public.bt_events VALUES (1, 5, 'decision', 1798690178833, '76693962a198e604e91c2a0babb1a1048b41402872f5c39dd48888934679726f', '{"approval":"4fe50541f5afb6b04406","approve":false,"refuse":null,"done":false,"result":null,"grant":false,"set":null,"by":"root","person":"root","reason":null,"time":1798690178746,"format":2}');
INSERT INTO public.bt_events VALUES (1, 6, 'call', 1798690178876, '26df2eefc0fafebcdf42d69e0086e4c144594f7aedf064b1c451e7acc225fd8b', '{"call":1,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","key":"6b774867994f6ef80010-4d1a289c791f65f2","effect":true,"course":"refuse","place":0,"record":{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and left no outcome, so it may or may not have had its effect","grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"in doubt","decision":{"approve":false,"by":"root","person":"root","accepted_by":null,"reason":null,"grant":false,"time":1798690178746},"corrected":null,"planned":null},"origins":[],"outcome":{"kind":"error","value":null,"error":{"kind":"rejected","message":"a person rejected the call","code":null},"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":null},"format":2}');
INSERT INTO public.bt_events VALUES (1, 7, 'ask', 1798690178925, '4454e20209a8b1ccfb558e362427a9aa17012afed641319d82f991b10113b84e', '{"approval":"92214437f7b4496cc47e","expires":11798690178925,"first":1,"calls":[{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: the same call was started earlier, and may or may not have had its effect","grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"untrusted","sources":["post","user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"repeats doubt","decision":null,"corrected":null,"planned":null,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","origins":[{"via":"post","line":1}],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It was held back: in doubt: the same call was started earlier, and may or may not have had its effect.","Whether it is made at all depends on the result of post."],"parts":[{"path":"text","parameter":"text","text":"\"again\"","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":null,"evidence":[],"doubt":{"started":1798690176333,"key":"6b774867994f6ef80010-4d1a289c791f65f2"}}],"format":2}');
INSERT INTO public.bt_events VALUES (1, 8, 'decision', 1798690179619, '0f0c0ec97ecf0df320303a1c28d2ebcd0c2b1992801f90d0876d8170794909d7', '{"approval":"92214437f7b4496cc47e","approve":true,"refuse":null,"done":false,"result":null,"grant":false,"set":null,"by":"root","person":"root","reason":null,"time":1798690179577,"format":2}');
INSERT INTO public.bt_events VALUES (1, 9, 'call', 1798690179702, '3eb067f483b9c881b263c14a080377b62ef8352a6b1e3344fd7ccc47ee6cc08b', '{"call":2,"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","key":"6b774867994f6ef80010-4d1a289c791f65f2","effect":true,"course":"start approved","place":0,"record":{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":true,"why":"in doubt: the same call was started earlier, and may or may not have had its effect","grants":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"untrusted","sources":["post","user"],"readers":"public"},"line":1,"in_doubt":true,"concern":"repeats doubt","decision":{"approve":true,"by":"root","person":"root","accepted_by":null,"reason":null,"grant":false,"time":1798690179577},"corrected":null,"planned":null},"origins":[{"via":"post","line":1}],"outcome":null,"format":2}');
INSERT INTO public.bt_events VALUES (1, 10, 'outcome', 1798690179956, '2eeb319cc39d98682c7c946b872280a7cbbd4e2bd9c9c513393abac65151da6f', '{"call":2,"kind":"value","value":null,"error":null,"kept":null,"memo":null,"follow_up":null,"warnings":null,"isolation":"native","format":2}');
INSERT INTO public.bt_events VALUES (1, 11, 'ask', 1798690179966, '936e8673e831bb4db88261e4d801d08f30060bccff549b3bee332a117df6e609', '{"approval":"d029c40671805ebd34a4","expires":11798690179966,"first":2,"calls":[{"tool":"pay","args":{"sum":3},"verdict":"ask","ran":false,"why":"pay is irreversible","grants":null,"labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":false,"concern":"none","decision":null,"corrected":null,"planned":null,"digest":"9597c550b53e2123a8681cc2898e146c10d20e094d76380957183b519ae80b5b","origins":[],"needs_result":false,"audience":[],"approvers":null,"accepted_by":null,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"3","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 3\n  end }","correctable":true,"evidence":[]}],"format":2}');
INSERT INTO public.bt_runs VALUES (1, '6b774867994f6ef80010', '', NULL, 'waiting', 1798690176323, 1798690179966, 2870068610090355840, 1798690180967, 0, 11, '936e8673e831bb4db88261e4d801d08f30060bccff549b3bee332a117df6e609', 'd029c40671805ebd34a4', 11798690179966, 0, 0, 'cc5e4113c9e425458d8c19332fab44f841df1b694228d88c7b7f86d299429e2a', '{"run":"6b774867994f6ef80010","status":"waiting","approval":"d029c40671805ebd34a4","result":null,"label":null,"output":"","calls":[{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and left no outcome, so it may or may not have had its effect","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"decision":{"approve":false,"by":"root","person":"root","time":1798690178746}},{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":true,"why":"in doubt: the same call was started earlier, and may or may not have had its effect","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"untrusted","sources":["post","user"],"readers":"public"},"line":1,"in_doubt":true,"decision":{"approve":true,"by":"root","person":"root","time":1798690179577},"isolation":"native"},{"tool":"pay","args":{"sum":3},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"does":null,"reasons":["It cannot be undone."],"parts":[{"path":"sum","parameter":"sum","text":"3","trust":"trusted","origins":[],"origin":null}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 3\n  end }","correctable":true,"evidence":[]}],"error":null,"expires":11798690179966,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"repeat until pcall(post, { text = \"again\" }) return pay{ sum = 3 }","returns":"any","repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":null,"needs":null,"resume_at":null,"marks":null,"cause":null,"terms":null,"heard":null,"format":2,"readers":null}');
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
