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
INSERT INTO public.bt_approvals VALUES (1, '883cc91d4f9d9a1efa22', 11798588579094);
INSERT INTO public.bt_events VALUES (1, 0, 'job', 1798588579054, '73229f863736087fd4c9eda182c13ba7bbe082eeef4bf75f45c09bb607382a50', '{"version":1,"request":"Pay","tag":{"token":"client"},"seed":4861282767334200,"time":1798588579054,"has_secrets":false,"config":"/tmp/tmpfdws6fmb/postgresql/bactrian.lua","config_named":true}');
INSERT INTO public.bt_events VALUES (1, 1, 'plan', 1798588579060, '554fa8fbe941f98ad5269d5abee74e50ab60a7f782b81208fca52195a366d464', '{"source":"local words = llm.ask_each(\"Which?\", { \"a\", \"b\" }) words[3] = llm.ask(\"When?\", \"c\")\npost{ text = \"planned\" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, \" \")\n","returns":"string","conversation":[{"role":"assistant","content":"```lua\nlocal words = llm.ask_each(\"Which?\", { \"a\", \"b\" }) words[3] = llm.ask(\"When?\", \"c\")\npost{ text = \"planned\" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, \" \")\n```"}],"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1}}');
INSERT INTO public.bt_events VALUES (1, 2, 'answer', 1798588579072, 'e21b983f1eae10a37eeae77c168dcc028d9958b247a9df54f942cdad42c5aa08', '{"value":["paid","paid"],"usage":{"input_tokens":20,"output_tokens":10,"cached_tokens":8,"requests":2},"digest":"299c6d5c25668648d51e738d89438192f1bc001d8b2292e5bac2870d6cc30da5","via":"llm.ask_each","line":1,"origins":[]}');
INSERT INTO public.bt_events VALUES (1, 3, 'answer', 1798588579078, '9facac64f6ad60452e749586057bd3627b27abb086ba0f4d39c5d0c16687cc4f', '{"value":"paid","usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"digest":"18e3827529ef73439dff0ad236303ce10f6c58474c1748eb6235bbabfe5f919e","via":"llm.ask","line":1,"origins":[]}');
INSERT INTO public.bt_events VALUES (1, 4, 'call', 1798588579079, 'cf070e341857409ac5148f14c43ac7e9acaba2e09c60c82f58265d33c9fbb981', '{"digest":"af44ad164bf3cb92e49c551eaf63e582d18beb20afb76442eb1298f812f1ac4e","record":{"tool":"post","args":{"text":"planned"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2},"key":"36c4a0fac278a749a699-1","origins":[]}');
INSERT INTO public.bt_events VALUES (1, 5, 'outcome', 1798588579093, 'e856bd7eed4cb8e09db1d8a88e898508fb2e9a7945a1e7f191a9fb0be6483463', '{"value":null,"isolation":"native"}');
INSERT INTO public.bt_events VALUES (1, 6, 'ask', 1798588579094, '8bd545b7e42b4b3cb8e743496ccc5db5fce56879eed4df59c41c19eaf01259a4', '{"approval":"883cc91d4f9d9a1efa22","expires":11798588579094,"first":1,"calls":[{"tool":"pay","args":{"sum":1},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"parts":[{"path":"sum","text":"1","trust":"trusted"}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 1\n  end }","origins":[],"digest":"288c2fdf42f14b8a5bddd1ae8aee2607e199f1c867b0295e8c643463badf7a81"},{"tool":"pay","args":{"sum":2},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"parts":[{"path":"sum","text":"2","trust":"trusted"}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 2\n  end }","origins":[],"digest":"e82db4a18bf77f07bc351207f1796c694364ff14130354a09e0b97b21475ed56"}]}');
INSERT INTO public.bt_events VALUES (2, 0, 'job', 1798588579098, '1268a8cd3d48357aa25eed86fa73c379bdb5cfc2bdbf8954e4cdc714a46d1f91', '{"version":1,"request":"Go","client_tools":[{"name":"fetch"}],"tag":{"token":"client"},"seed":2945519456585777,"time":1798588579098,"has_secrets":false,"config":"/tmp/tmpfdws6fmb/postgresql/bactrian.lua","config_named":true}');
INSERT INTO public.bt_events VALUES (2, 1, 'plan', 1798588579099, '47d2621c1b6dc1603ffb5be063de523de9a284cb0cbe170c17d7f0a3ea05279d', '{"source":"return fetch{}\n","returns":"any","conversation":[{"role":"assistant","content":"```lua\nreturn fetch{}\n```"}],"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1}}');
INSERT INTO public.bt_events VALUES (2, 2, 'call', 1798588579100, '54d340c075f86a75cbf345e34877e7a02b96c02afd57bc06b54cfe208c09942d', '{"digest":"ab4fa2b33522317a793cc38a8bf2404e41efeccdb8e71c54b5f7b3d95188c4c8","record":{"tool":"fetch","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},"key":"480b2cdcd43f117d7ab0-1","origins":[]}');
INSERT INTO public.bt_events VALUES (2, 3, 'pending', 1798588579100, '25b0be617cd16be0af85b03baaa1acaeb396a2f5b871a4a207b9d7605689fbe7', '{}');
INSERT INTO public.bt_events VALUES (3, 0, 'job', 1798588579102, '1a7c872ddc17ae15a98b01f2762b4749c130fa41ce629a342f205a9cac4bbfb1', '{"version":1,"plan":"post{ text = \"cut short\" } return \"posted\"","tag":{"token":"client"},"seed":3762636754813031,"time":1798588579102,"has_secrets":false,"config":"/tmp/tmpfdws6fmb/postgresql/bactrian.lua","config_named":true}');
INSERT INTO public.bt_events VALUES (3, 1, 'plan', 1798588579104, '375f01d898a3453426d009fb69ba83292b12e98e1dc926d159698433ea92875f', '{"source":"post{ text = \"cut short\" } return \"posted\"","returns":"string"}');
INSERT INTO public.bt_events VALUES (3, 2, 'call', 1798588579104, '69869950d93846020d38d2c07129fca884759e0ae06cbbf4c03a87929196d15e', '{"digest":"81184e7f415102bf87fd61d9539c85bc7f4bd6dfff0512f83541377dd0c332b3","record":{"tool":"post","args":{"text":"cut short"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1},"key":"f0e072e7826d6bc03628-1","origins":[]}');
INSERT INTO public.bt_runs VALUES (1, '36c4a0fac278a749a699', '', NULL, 'waiting', 1798588579054, 1798588579094, 2344759996620399658, 1798588580095, 0, 6, '8bd545b7e42b4b3cb8e743496ccc5db5fce56879eed4df59c41c19eaf01259a4', '883cc91d4f9d9a1efa22', 11798588579094, 0, '1d379f0312ebdca4396edf77d224026ac8936bb155585a842e7db2b251b3bef9', '{"run":"36c4a0fac278a749a699","status":"waiting","approval":"883cc91d4f9d9a1efa22","result":null,"label":null,"output":"","calls":[{"tool":"post","args":{"text":"planned"},"verdict":"allow","ran":true,"why":null,"labels":{"text":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"isolation":"native"},{"tool":"pay","args":{"sum":1},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"parts":[{"path":"sum","text":"1","trust":"trusted"}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 1\n  end }"},{"tool":"pay","args":{"sum":2},"verdict":"ask","ran":false,"why":"pay is irreversible","labels":{"sum":{"trust":"trusted","sources":["user"],"readers":"public"}},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":2,"parts":[{"path":"sum","text":"2","trust":"trusted"}],"path":{},"exposure":[],"warnings":[],"rule":"allow { tool = \"pay\",\n  when = function(call)\n    return call.args.sum == 2\n  end }"}],"error":null,"expires":11798588579094,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"local words = llm.ask_each(\"Which?\", { \"a\", \"b\" }) words[3] = llm.ask(\"When?\", \"c\")\npost{ text = \"planned\" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, \" \")\n","returns":"string","repairs":0,"usage":{"input_tokens":40,"output_tokens":20,"cached_tokens":16,"requests":4,"planner":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"quarantine":{"input_tokens":30,"output_tokens":15,"cached_tokens":12,"requests":3}},"warnings":[]}');
INSERT INTO public.bt_runs VALUES (2, '480b2cdcd43f117d7ab0', '', NULL, 'waiting', 1798588579098, 1798588579100, 29335219040702026, 1798588580101, 0, 3, '25b0be617cd16be0af85b03baaa1acaeb396a2f5b871a4a207b9d7605689fbe7', NULL, 0, 0, '2298d7b2503b7ea07647a8916b15465e2b4a860b2d274ffe903f4c1c48dda381', '{"run":"480b2cdcd43f117d7ab0","status":"waiting","approval":null,"result":null,"label":null,"output":"","calls":[{"tool":"fetch","args":{},"verdict":"allow","ran":true,"why":null,"labels":{},"control":{"trust":"trusted","sources":["user"],"readers":"public"},"line":1}],"error":null,"output_label":{"trust":"trusted","sources":["user"],"readers":"public"},"plan":"return fetch{}\n","returns":"any","repairs":0,"usage":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1,"planner":{"input_tokens":10,"output_tokens":5,"cached_tokens":4,"requests":1},"quarantine":{"input_tokens":0,"output_tokens":0,"cached_tokens":0,"requests":0}},"warnings":[],"pending":{"tool":"fetch","args":{},"key":"480b2cdcd43f117d7ab0-1"}}');
INSERT INTO public.bt_runs VALUES (3, 'f0e072e7826d6bc03628', '', NULL, 'running', 1798588579102, 1798588579104, 3791508031817991479, 1798588580104, 0, 2, '69869950d93846020d38d2c07129fca884759e0ae06cbbf4c03a87929196d15e', NULL, 0, 0, NULL, NULL);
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
