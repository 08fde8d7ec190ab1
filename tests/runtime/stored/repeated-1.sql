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
INSERT INTO public.bt_approvals VALUES (1, 'e04f2776436e6b7a401c', 11798689386557);
INSERT INTO public.bt_approvals VALUES (1, '02c23c535c722a122b46', 11798689389111);
INSERT INTO public.bt_approvals VALUES (1, '3a82590e96354ae64a78', 11798689392123);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798689382776, '8467c50540c7fa05f5433c516674bb1a5ac222edb56db5616e5f9b5a4746cfd6', '{"version":1,"plan":"repeat until pcall(post, { text = \"again\" }) return pay{ sum = 3 }","seed":8065762316784334,"time":1798689382776,"has_secrets":false,"config":"/tmp/tmp90wsw3i7/postgresql/config.lua","config_named":true}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798689382869, 'a829c9e0a106ee78307685043e8026afcbba13e486dc33c6f646944dc2ccb844', '{"source":"repeat until pcall(post, { text = \"again\" }) return pay{ sum = 3 }","returns":"any"}');
INSERT INTO public.bt_events VALUES (1, 2, 'call', 1798689382869, 'bcdc187bac31fe7776e34ee473ab911864a9ac6e00fa5f24424acb7d242833c5', '{"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","record":{"tool":"post","args":{"text":"again"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},"key":"689903db00cd9c15221c-1","origins":[]}');
INSERT INTO public.bt_events VALUES (1, 3, 'ask', 1798689386557, '85e71f3baae0f78dce7e4931db187cc46af787dcc622d0f1097de21ae8b17ace', '{"approval":"e04f2776436e6b7a401c","expires":11798689386557,"first":0,"calls":[{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and left no outcome, so it may or may not have had its effect","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"parts":[{"path":"text","text":"\"again\"","trust":"trusted"}],"path":{},"exposure":[],"warnings":[],"rule":null,"origins":[],"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9"}]}');
INSERT INTO public.bt_events VALUES (1, 4, 'decision', 1798689389029, '1db361b3b1976ba3abae515269aeecfff8270ba580c901572a0ad8a2def5887d', '{"approval":"e04f2776436e6b7a401c","approve":false,"by":"root","time":1798689389006}');
INSERT INTO public.bt_events VALUES (1, 5, 'call', 1798689389076, '8736234686845cc6025ccbb79b297fcae2d46f5440cf312025bf7d24d1092d53', '{"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","record":{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and left no outcome, so it may or may not have had its effect","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"decision":{"approve":false,"by":"root","time":1798689389006}},"key":"689903db00cd9c15221c-1","origins":[],"shown_as":0,"again":true}');
INSERT INTO public.bt_events VALUES (1, 6, 'outcome', 1798689389076, '57f62232da3506935a9b8c5b75adf79a59800e94fa905d3b6db0f47d81031f75', '{"error":{"kind":"rejected","message":"a person rejected the call"}}');
INSERT INTO public.bt_events VALUES (1, 7, 'ask', 1798689389111, '4698277f85d7c1ab4d5fe28790d2062f471476ad926d763e1a956eeea6d608cd', '{"approval":"02c23c535c722a122b46","expires":11798689389111,"first":1,"calls":[{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"a person refused this call in this run","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"untrusted","sources":["post","user"],"readers":"public"},"line":1,"parts":[{"path":"text","text":"\"again\"","trust":"trusted"}],"path":{},"exposure":[],"warnings":[],"rule":null,"origins":[{"via":"post","line":1}],"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9"}]}');
INSERT INTO public.bt_events VALUES (1, 8, 'decision', 1798689391202, 'e462c44d293c5a145e80b9bd3251e4e8bd006946527300d659e3d56a3109e97b', '{"approval":"02c23c535c722a122b46","approve":true,"by":"root","time":1798689391167}');
INSERT INTO public.bt_events VALUES (1, 9, 'call', 1798689391415, '172a9a74b072929574fbf69cc3882694765aeec83b6ab14f7bacac2e8cc37c96', '{"digest":"45208f787f3f80ef98514db2a0d10225134965d92cb64c0ea851008fd8de70f9","record":{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":true,"why":"a person refused this call in this run","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"untrusted","sources":["post","user"],"readers":"public"},"line":1,"decision":{"approve":true,"by":"root","time":1798689391167}},"key":"689903db00cd9c15221c-2","origins":[{"via":"post","line":1}],"shown_as":0}');
INSERT INTO public.bt_events VALUES (1, 10, 'outcome', 1798689392083, '6e29e2fd7102b5c8d3197235fb29cc3a46d188ff19648d4ea3370f1e489b25c2', '{"value":null,"isolation":"native"}');
INSERT INTO public.bt_events VALUES (1, 11, 'ask', 1798689392123, 'ddf51d468be7eeeb61849ca554043b2991be4b1b515eb7bcc8e25cd1a411deff', '{"approval":"3a82590e96354ae64a78","expires":11798689392123,"first":2,"calls":[{"tool":"pay","args":{"sum":3},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"parts":[{"path":"sum","text":"3","trust":"trusted"}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 3\n  end }","origins":[],"digest":"9597c550b53e2123a8681cc2898e146c10d20e094d76380957183b519ae80b5b"}]}');
INSERT INTO public.bt_runs VALUES (1, '689903db00cd9c15221c', '', NULL, 'waiting', 1798689382776, 1798689392123, 4334297230210520018, 1798689393124, 0, 11, 'ddf51d468be7eeeb61849ca554043b2991be4b1b515eb7bcc8e25cd1a411deff', '3a82590e96354ae64a78', 11798689392123, 0, '45978a69277839f10811439d059ed515d7a17d337444eedbed06b2577f7389d3', '{"run":"689903db00cd9c15221c","status":"waiting","approval":"3a82590e96354ae64a78","result":null,"label":null,"output":"","calls":[{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":false,"why":"in doubt: this call was started and left no outcome, so it may or may not have had its effect","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"in_doubt":true,"decision":{"approve":false,"by":"root","time":1798689389006}},{"tool":"post","args":{"text":"again"},"verdict":"ask","ran":true,"why":"a person refused this call in this run","labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"untrusted","sources":["post","user"],"readers":"public"},"line":1,"decision":{"approve":true,"by":"root","time":1798689391167},"isolation":"native"},{"tool":"pay","args":{"sum":3},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1,"parts":[{"path":"sum","text":"3","trust":"trusted"}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 3\n  end }"}],"error":null,"expires":11798689392123,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"repeat until pcall(post, { text = \"again\" }) return pay{ sum = 3 }","returns":"any","repairs":0,"usage":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0,"planner":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[]}');
INSERT INTO public.bt_store VALUES (1, 1);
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
