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
CREATE SCHEMA job1;
CREATE TYPE job1.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);
CREATE FUNCTION job1.river_job_state_in_bitmask(bitmask bit, state job1.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE job1.appended (
    name bytea NOT NULL,
    length bigint NOT NULL
);
CREATE TABLE job1.hosts (
    name bytea NOT NULL,
    queued bigint NOT NULL,
    priority bigint NOT NULL,
    named boolean NOT NULL,
    due bigint DEFAULT 0 NOT NULL,
    lane bigint GENERATED ALWAYS AS ((get_byte(sha256(name), 0) % 64)) STORED
);
CREATE TABLE job1.input_rows (
    url_id bigint NOT NULL,
    row_key bytea NOT NULL,
    "position" bigint NOT NULL,
    caption bytea NOT NULL,
    columns bytea NOT NULL
);
CREATE TABLE job1.items (
    place bytea NOT NULL,
    "position" bigint NOT NULL,
    url_id bigint NOT NULL,
    rule bytea NOT NULL,
    item bytea NOT NULL
);
CREATE TABLE job1.job (
    version bigint NOT NULL,
    about bytea NOT NULL
);
CREATE TABLE job1.lanes (
    number bigint NOT NULL,
    worker bigint
);
CREATE TABLE job1.names (
    name bytea NOT NULL,
    owner bigint NOT NULL,
    written boolean NOT NULL
);
CREATE TABLE job1.notes (
    name bytea NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE job1.outlines (
    url_id bigint NOT NULL,
    outline bytea NOT NULL
);
CREATE TABLE job1.receipts (
    writer bigint NOT NULL,
    serial bigint NOT NULL
);
CREATE TABLE job1.river_job (
    id bigint NOT NULL,
    state job1.river_job_state DEFAULT 'available'::job1.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::job1.river_job_state, 'completed'::job1.river_job_state, 'discarded'::job1.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::job1.river_job_state, 'completed'::job1.river_job_state, 'discarded'::job1.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);
CREATE SEQUENCE job1.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE job1.river_job_id_seq OWNED BY job1.river_job.id;
CREATE UNLOGGED TABLE job1.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);
CREATE TABLE job1.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);
CREATE TABLE job1.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);
CREATE SEQUENCE job1.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE job1.river_notification_id_seq OWNED BY job1.river_notification.id;
CREATE TABLE job1.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);
CREATE TABLE job1.shards (
    number bigint NOT NULL,
    version bigint NOT NULL,
    packed bigint NOT NULL
);
CREATE TABLE job1.sources (
    name bytea NOT NULL,
    stamp bytea NOT NULL,
    seeds bigint NOT NULL,
    digest bytea NOT NULL,
    complete boolean NOT NULL,
    secret boolean NOT NULL
);
CREATE TABLE job1.tally (
    state bytea NOT NULL,
    urls bigint NOT NULL
);
CREATE TABLE job1.urls (
    id bigint NOT NULL,
    url bytea NOT NULL,
    host bytea NOT NULL,
    state bytea NOT NULL,
    depth bigint NOT NULL,
    priority bigint NOT NULL,
    roles bigint NOT NULL,
    root bigint NOT NULL,
    parent bigint NOT NULL,
    hops bigint NOT NULL,
    pass bigint NOT NULL,
    row_count bigint DEFAULT 0 NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    target bigint DEFAULT 0 NOT NULL,
    due bigint DEFAULT 0 NOT NULL,
    orders bytea NOT NULL,
    trail bytea DEFAULT ''::bytea NOT NULL,
    result bytea NOT NULL
);
CREATE TABLE job1.workers (
    id bigint NOT NULL,
    name bytea NOT NULL,
    seen timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    lease interval NOT NULL,
    busy bigint DEFAULT 0 NOT NULL,
    report bytea DEFAULT ''::bytea NOT NULL
);
CREATE SEQUENCE job1.workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE job1.workers_id_seq OWNED BY job1.workers.id;
ALTER TABLE ONLY job1.river_job ALTER COLUMN id SET DEFAULT nextval('job1.river_job_id_seq'::regclass);
ALTER TABLE ONLY job1.river_notification ALTER COLUMN id SET DEFAULT nextval('job1.river_notification_id_seq'::regclass);
ALTER TABLE ONLY job1.workers ALTER COLUMN id SET DEFAULT nextval('job1.workers_id_seq'::regclass);
INSERT INTO job1.appended VALUES ('.crawl/warc/18f6f95e65ac32e1-IPMJM5DG', 1682);
INSERT INTO job1.appended VALUES ('.crawl/warc/18f6f95e668c0ffe-WVQOOPJU', 2515);
INSERT INTO job1.appended VALUES ('.crawl/warc/18f6f95e7562f8a0-6SHCHPU2', 840);
INSERT INTO job1.hosts VALUES ('127.0.0.2', 0, 0, true, 0, DEFAULT);
INSERT INTO job1.hosts VALUES ('127.0.0.3', 0, 0, true, 0, DEFAULT);
INSERT INTO job1.items VALUES ('http://03127.010.010.012/011', 0, 1, 'page', '{"page_url":"http://127.0.0.2/1","title":"http://127.0.0.2/1"}');
INSERT INTO job1.items VALUES ('http://03127.010.010.013/011', 0, 2, 'page', '{"page_url":"http://127.0.0.3/1","title":"http://127.0.0.3/1"}');
INSERT INTO job1.items VALUES ('http://03127.010.010.012/012', 0, 3, 'page', '{"page_url":"http://127.0.0.2/2","title":"http://127.0.0.2/2"}');
INSERT INTO job1.items VALUES ('http://03127.010.010.013/012', 0, 4, 'page', '{"page_url":"http://127.0.0.3/2","title":"http://127.0.0.3/2"}');
INSERT INTO job1.items VALUES ('http://03127.010.010.012/013', 0, 5, 'page', '{"page_url":"http://127.0.0.2/3","title":"http://127.0.0.2/3"}');
INSERT INTO job1.items VALUES ('http://03127.010.010.013/013', 0, 6, 'page', '{"page_url":"http://127.0.0.3/3","title":"http://127.0.0.3/3"}');
INSERT INTO job1.job VALUES (1, '{"kind":"site","id":"M7TMCSMYNXSYVCKCNJ7S5OS3TJ","worker_profile":"extends: site\\nseeds: []\\ninputs: []\\noutput: .\\nstate: ''''\\ninput:\\n  url_column: ''''\\n  caption_column: ''''\\n  hash_column: ''''\\n  hash_algorithm: sha256\\n  name: ''''\\n  checksums: ''''\\nscope:\\n  mode: prefix\\n  depth: unlimited\\n  include: []\\n  exclude: []\\n  accept: []\\n  links: pages\\n  assets: true\\n  outside: false\\n  sitemap: false\\n  ignore_nofollow: false\\n  drop_params:\\n  - utm_*\\n  - gclid\\n  - gbraid\\n  - wbraid\\n  - dclid\\n  - fbclid\\n  - msclkid\\n  - yclid\\n  - igshid\\n  - mc_cid\\n  - mc_eid\\n  - _ga\\n  - _gl\\n  - phpsessid\\n  - jsessionid\\n  - aspsessionid*\\n  - cfid\\n  - cftoken\\n  - oscsid\\n  - zenid\\n  ignore_traps: false\\nstages:\\n  discover:\\n    concurrency: 0\\n    queue: 64\\n    timeout: 1m\\n  fetch:\\n    concurrency: 32\\n    queue: 64\\n    timeout: 5m\\n    per_host: 6\\n    stall_timeout: 30s\\n    retries: 3\\n    delay: none\\n    limit_rate: none\\n  process:\\n    concurrency: 0\\n    queue: 64\\n    timeout: 5m\\nlimits:\\n  max_download: 10GB\\n  max_page_size: 64MiB\\n  max_pages: 0\\n  max_time: none\\n  max_failures: 0\\n  min_free_disk: 256MB\\nhttp:\\n  user_agent: ''''\\n  headers: []\\n  user: []\\n  netrc: false\\n  cookies: ''''\\n  proxy: http://127.0.0.1:54918\\n  ca_cert: ''''\\n  insecure: false\\n  ignore_robots: false\\n  allow_private: false\\nrules: []\\nfollow: []\\nextract:\\n- name: page\\n  each: body\\n  fields:\\n    title:\\n      css: h1\\nitems_format: jsonl\\nfiles: tree\\nimages:\\n  enabled: false\\n  sizes: []\\n  format: auto\\n  quality: 0\\n  fit: inside\\n  enlarge: false\\n  background: ''#ffffff''\\n  target_bytes: none\\n  min_size: 0\\n  max_aspect: 0\\n  max_pixels: 250000000\\n  keep_originals: false\\ndataset:\\n  format: webdataset\\n  shard_size: 10000\\nmarkdown: false\\nmirror: false\\nwarc: true\\nwarc_size: 1GB\\nrefresh: false\\nprune: false\\nprune_most: false\\ncluster: ''''\\nmetrics: ''''\\n","output":"/tmp/job/crawl-out","profile":"extends: site\\nseeds:\\n- http://127.0.0.2/1\\n- http://127.0.0.3/1\\ninputs: []\\noutput: crawl-out\\nstate: ''''\\ninput:\\n  url_column: ''''\\n  caption_column: ''''\\n  hash_column: ''''\\n  hash_algorithm: sha256\\n  name: ''''\\n  checksums: ''''\\nscope:\\n  mode: prefix\\n  depth: unlimited\\n  include: []\\n  exclude: []\\n  accept: []\\n  links: pages\\n  assets: true\\n  outside: false\\n  sitemap: false\\n  ignore_nofollow: false\\n  drop_params:\\n  - utm_*\\n  - gclid\\n  - gbraid\\n  - wbraid\\n  - dclid\\n  - fbclid\\n  - msclkid\\n  - yclid\\n  - igshid\\n  - mc_cid\\n  - mc_eid\\n  - _ga\\n  - _gl\\n  - phpsessid\\n  - jsessionid\\n  - aspsessionid*\\n  - cfid\\n  - cftoken\\n  - oscsid\\n  - zenid\\n  ignore_traps: false\\nstages:\\n  discover:\\n    concurrency: 0\\n    queue: 64\\n    timeout: 1m\\n  fetch:\\n    concurrency: 32\\n    queue: 64\\n    timeout: 5m\\n    per_host: 6\\n    stall_timeout: 30s\\n    retries: 3\\n    delay: none\\n    limit_rate: none\\n  process:\\n    concurrency: 0\\n    queue: 64\\n    timeout: 5m\\nlimits:\\n  max_download: 10GB\\n  max_page_size: 64MiB\\n  max_pages: 0\\n  max_time: none\\n  max_failures: 0\\n  min_free_disk: 256MB\\nhttp:\\n  user_agent: ''''\\n  headers: []\\n  user: []\\n  netrc: false\\n  cookies: ''''\\n  proxy: http://127.0.0.1:54918\\n  ca_cert: ''''\\n  insecure: false\\n  ignore_robots: false\\n  allow_private: false\\nrules: []\\nfollow: []\\nextract:\\n- name: page\\n  each: body\\n  fields:\\n    title:\\n      css: h1\\nitems_format: jsonl\\nfiles: tree\\nimages:\\n  enabled: false\\n  sizes: []\\n  format: auto\\n  quality: 0\\n  fit: inside\\n  enlarge: false\\n  background: ''#ffffff''\\n  target_bytes: none\\n  min_size: 0\\n  max_aspect: 0\\n  max_pixels: 250000000\\n  keep_originals: false\\ndataset:\\n  format: webdataset\\n  shard_size: 10000\\nmarkdown: false\\nmirror: false\\nwarc: true\\nwarc_size: 1GB\\nrefresh: false\\nprune: false\\nprune_most: false\\ncluster: postgres://crawl@127.0.0.1:54917/postgres?sslmode=disable\\u0026search_path=job1\\nmetrics: ''''\\n","began":"2027-01-02T14:14:44.812061882Z","round":1,"round_ended":false,"pass":1,"settings":"69ed46d7a094","depth_limited":false,"complete":false}');
INSERT INTO job1.lanes VALUES (0, NULL);
INSERT INTO job1.lanes VALUES (1, NULL);
INSERT INTO job1.lanes VALUES (2, NULL);
INSERT INTO job1.lanes VALUES (3, NULL);
INSERT INTO job1.lanes VALUES (4, NULL);
INSERT INTO job1.lanes VALUES (5, NULL);
INSERT INTO job1.lanes VALUES (6, NULL);
INSERT INTO job1.lanes VALUES (7, NULL);
INSERT INTO job1.lanes VALUES (8, NULL);
INSERT INTO job1.lanes VALUES (9, NULL);
INSERT INTO job1.lanes VALUES (10, NULL);
INSERT INTO job1.lanes VALUES (11, NULL);
INSERT INTO job1.lanes VALUES (12, NULL);
INSERT INTO job1.lanes VALUES (13, NULL);
INSERT INTO job1.lanes VALUES (14, NULL);
INSERT INTO job1.lanes VALUES (15, NULL);
INSERT INTO job1.lanes VALUES (16, NULL);
INSERT INTO job1.lanes VALUES (17, NULL);
INSERT INTO job1.lanes VALUES (18, NULL);
INSERT INTO job1.lanes VALUES (19, NULL);
INSERT INTO job1.lanes VALUES (20, NULL);
INSERT INTO job1.lanes VALUES (21, NULL);
INSERT INTO job1.lanes VALUES (22, NULL);
INSERT INTO job1.lanes VALUES (23, NULL);
INSERT INTO job1.lanes VALUES (25, NULL);
INSERT INTO job1.lanes VALUES (26, NULL);
INSERT INTO job1.lanes VALUES (27, NULL);
INSERT INTO job1.lanes VALUES (28, NULL);
INSERT INTO job1.lanes VALUES (29, NULL);
INSERT INTO job1.lanes VALUES (31, NULL);
INSERT INTO job1.lanes VALUES (32, NULL);
INSERT INTO job1.lanes VALUES (33, NULL);
INSERT INTO job1.lanes VALUES (34, NULL);
INSERT INTO job1.lanes VALUES (35, NULL);
INSERT INTO job1.lanes VALUES (36, NULL);
INSERT INTO job1.lanes VALUES (37, NULL);
INSERT INTO job1.lanes VALUES (38, NULL);
INSERT INTO job1.lanes VALUES (39, NULL);
INSERT INTO job1.lanes VALUES (40, NULL);
INSERT INTO job1.lanes VALUES (41, NULL);
INSERT INTO job1.lanes VALUES (42, NULL);
INSERT INTO job1.lanes VALUES (43, NULL);
INSERT INTO job1.lanes VALUES (44, NULL);
INSERT INTO job1.lanes VALUES (45, NULL);
INSERT INTO job1.lanes VALUES (46, NULL);
INSERT INTO job1.lanes VALUES (47, NULL);
INSERT INTO job1.lanes VALUES (48, NULL);
INSERT INTO job1.lanes VALUES (49, NULL);
INSERT INTO job1.lanes VALUES (50, NULL);
INSERT INTO job1.lanes VALUES (51, NULL);
INSERT INTO job1.lanes VALUES (52, NULL);
INSERT INTO job1.lanes VALUES (53, NULL);
INSERT INTO job1.lanes VALUES (54, NULL);
INSERT INTO job1.lanes VALUES (55, NULL);
INSERT INTO job1.lanes VALUES (56, NULL);
INSERT INTO job1.lanes VALUES (57, NULL);
INSERT INTO job1.lanes VALUES (58, NULL);
INSERT INTO job1.lanes VALUES (59, NULL);
INSERT INTO job1.lanes VALUES (60, NULL);
INSERT INTO job1.lanes VALUES (61, NULL);
INSERT INTO job1.lanes VALUES (62, NULL);
INSERT INTO job1.lanes VALUES (63, NULL);
INSERT INTO job1.lanes VALUES (24, 1);
INSERT INTO job1.lanes VALUES (30, 1);
INSERT INTO job1.names VALUES ('files/127.0.0.2', 0, true);
INSERT INTO job1.names VALUES ('files', 0, true);
INSERT INTO job1.names VALUES ('files/127.0.0.3', 0, true);
INSERT INTO job1.names VALUES ('files/127.0.0.2/1.html', -1033424619047065523, true);
INSERT INTO job1.names VALUES ('files/127.0.0.3/1.html', -1713108622571030381, true);
INSERT INTO job1.names VALUES ('files/127.0.0.2/2.html', -1033427917581950155, true);
INSERT INTO job1.names VALUES ('files/127.0.0.3/2.html', -1713109722082658593, true);
INSERT INTO job1.names VALUES ('files/127.0.0.2/3.html', -1033426818070321945, true);
INSERT INTO job1.names VALUES ('files/127.0.0.3/3.html', -1713110821594286803, true);
INSERT INTO job1.notes VALUES ('orders', '{"seeded":true}');
INSERT INTO job1.outlines VALUES (1, '\024L\000\022http://127.0.0.2/2');
INSERT INTO job1.outlines VALUES (2, '\024L\000\022http://127.0.0.3/2');
INSERT INTO job1.outlines VALUES (3, '\024L\000\022http://127.0.0.2/3');
INSERT INTO job1.outlines VALUES (4, '\024L\000\022http://127.0.0.3/3');
INSERT INTO job1.outlines VALUES (5, '\024L\000\022http://127.0.0.2/4');
INSERT INTO job1.outlines VALUES (6, '\024L\000\022http://127.0.0.3/4');
INSERT INTO job1.receipts VALUES (7986154976579946609, 6);
INSERT INTO job1.receipts VALUES (9031434904933810629, 26);
INSERT INTO job1.river_job VALUES (1, 'completed', 1, 5, '2027-01-02 14:14:44.991507+00', '2027-01-02 14:14:44.984639+00', '2027-01-02 14:14:44.993754+00', '2027-01-02 14:14:44.984639+00', 1, '{"lane": 24}', '{worker}', NULL, 'lane', '{}', 'lanes', '{}', '\006\346\260\233\300\272\356\363\024\025\323\271X{\313G\333\367\271L\331b\303\326\266$\277\227\201\035E`', B'11110001');
INSERT INTO job1.river_job VALUES (2, 'completed', 1, 5, '2027-01-02 14:14:44.991507+00', '2027-01-02 14:14:44.984639+00', '2027-01-02 14:14:44.995563+00', '2027-01-02 14:14:44.984639+00', 1, '{"lane": 30}', '{worker}', NULL, 'lane', '{}', 'lanes', '{}', '&\324\306\312\363\334\014\247%\001\2102\017\205\002\022\311y\247J[r=q\371\374P\217x\014\226\234', B'11110001');
INSERT INTO job1.river_leader VALUES ('2027-01-02 14:14:44.980125+00', '2027-01-02 14:14:59.980125+00', 'worker', 'default');
INSERT INTO job1.river_migration VALUES ('main', 1, '2027-01-02 14:14:44.785634+00');
INSERT INTO job1.river_migration VALUES ('main', 2, '2027-01-02 14:14:44.78775+00');
INSERT INTO job1.river_migration VALUES ('main', 3, '2027-01-02 14:14:44.793247+00');
INSERT INTO job1.river_migration VALUES ('main', 4, '2027-01-02 14:14:44.794025+00');
INSERT INTO job1.river_migration VALUES ('main', 5, '2027-01-02 14:14:44.795931+00');
INSERT INTO job1.river_migration VALUES ('main', 6, '2027-01-02 14:14:44.800406+00');
INSERT INTO job1.river_migration VALUES ('main', 7, '2027-01-02 14:14:44.8016+00');
INSERT INTO job1.river_migration VALUES ('main', 8, '2027-01-02 14:14:44.804273+00');
INSERT INTO job1.river_queue VALUES ('lanes', '2027-01-02 14:14:44.978221+00', '{}', NULL, '2027-01-02 14:14:44.978221+00');
INSERT INTO job1.river_queue VALUES ('shards', '2027-01-02 14:14:44.981257+00', '{}', NULL, '2027-01-02 14:14:44.981257+00');
INSERT INTO job1.tally VALUES ('pending', 0);
INSERT INTO job1.tally VALUES ('taken', 2);
INSERT INTO job1.tally VALUES ('done', 6);
INSERT INTO job1.urls VALUES (1, 'http://127.0.0.2/1', '127.0.0.2', 'done', 0, 0, 3, 1, 0, 0, 1, 0, 0, 0, 0, '', '', '{"http_status":200,"attempts":1,"content_type":"text/html","bytes":48,"sha256":"3f703c56197e0ba3478a88bda523c82307bf2b5d25eb5572e074af8dffac489e","path":"files/127.0.0.2/1.html","round":1,"recipe":"bbd9dd37fe52","outlined":true,"archived":true,"leads":true}');
INSERT INTO job1.urls VALUES (2, 'http://127.0.0.3/1', '127.0.0.3', 'done', 0, 0, 3, 1, 0, 0, 1, 0, 0, 0, 0, '', '', '{"http_status":200,"attempts":1,"content_type":"text/html","bytes":48,"sha256":"4c55d07160e81a97b630a70a8235c225a5dc255a57ab2fa9805fdd01fb409c12","path":"files/127.0.0.3/1.html","round":1,"recipe":"bbd9dd37fe52","outlined":true,"archived":true,"leads":true}');
INSERT INTO job1.urls VALUES (7, 'http://127.0.0.2/4', '127.0.0.2', 'taken', 3, 0, 2, 1, 5, 0, 1, 0, 0, 0, 0, '', '', '');
INSERT INTO job1.urls VALUES (8, 'http://127.0.0.3/4', '127.0.0.3', 'taken', 3, 0, 2, 1, 6, 0, 1, 0, 0, 0, 0, '', '', '');
INSERT INTO job1.urls VALUES (3, 'http://127.0.0.2/2', '127.0.0.2', 'done', 1, 0, 2, 1, 1, 0, 1, 0, 0, 0, 0, '', '', '{"http_status":200,"attempts":1,"content_type":"text/html","bytes":48,"sha256":"6f277d17128235614a87de4720312736de53816e6006c68555082acdd39678e7","path":"files/127.0.0.2/2.html","round":1,"recipe":"bbd9dd37fe52","outlined":true,"archived":true,"leads":true}');
INSERT INTO job1.urls VALUES (4, 'http://127.0.0.3/2', '127.0.0.3', 'done', 1, 0, 2, 1, 2, 0, 1, 0, 0, 0, 0, '', '', '{"http_status":200,"attempts":1,"content_type":"text/html","bytes":48,"sha256":"3ded2d6007067dd1dcc282e7d4f1a2af1ec0c39e8c5929248a6b2901172493a0","path":"files/127.0.0.3/2.html","round":1,"recipe":"bbd9dd37fe52","outlined":true,"archived":true,"leads":true}');
INSERT INTO job1.urls VALUES (5, 'http://127.0.0.2/3', '127.0.0.2', 'done', 2, 0, 2, 1, 3, 0, 1, 0, 0, 0, 0, '', '', '{"http_status":200,"attempts":1,"content_type":"text/html","bytes":48,"sha256":"62be98e4f6d1b4c3f661556db173636a084db2a6f58c5be572a477f7b04e8e7f","path":"files/127.0.0.2/3.html","round":1,"recipe":"bbd9dd37fe52","outlined":true,"archived":true,"leads":true}');
INSERT INTO job1.urls VALUES (6, 'http://127.0.0.3/3', '127.0.0.3', 'done', 2, 0, 2, 1, 4, 0, 1, 0, 0, 0, 0, '', '', '{"http_status":200,"attempts":1,"content_type":"text/html","bytes":48,"sha256":"5161d67092f614e3fbe2279e9d84044b04f6f40c07ec1f2cf439eedf66ffc4c1","path":"files/127.0.0.3/3.html","round":1,"recipe":"bbd9dd37fe52","outlined":true,"archived":true,"leads":true}');
INSERT INTO job1.workers VALUES (1, 'worker:1', '2027-01-02 14:14:46.591487+00', '00:00:30', 2, '{"elapsed":1432364687,"counts":{"pending":2,"done":6,"failed":0,"skipped":0},"ended":6,"bytes":948,"total_known":false,"paused":false,"stopping":false,"offline":false,"stages":[{"name":"discover","concurrency":2,"running":0,"queued":0,"done":6,"failed":0,"busy":579424,"blocked":12349},{"name":"fetch","concurrency":32,"running":2,"queued":0,"done":6,"failed":0,"busy":2768786751,"blocked":74641},{"name":"process","concurrency":2,"running":0,"queued":0,"done":6,"failed":0,"busy":2677055,"blocked":15874}],"transfers":null}');
SELECT pg_catalog.setval('job1.river_job_id_seq', 2, true);
SELECT pg_catalog.setval('job1.river_notification_id_seq', 1, false);
SELECT pg_catalog.setval('job1.workers_id_seq', 1, true);
ALTER TABLE ONLY job1.appended
    ADD CONSTRAINT appended_pkey PRIMARY KEY (name);
ALTER TABLE ONLY job1.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY job1.input_rows
    ADD CONSTRAINT input_rows_pkey PRIMARY KEY (url_id, row_key);
ALTER TABLE ONLY job1.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (place, "position");
ALTER TABLE ONLY job1.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (number);
ALTER TABLE ONLY job1.names
    ADD CONSTRAINT names_pkey PRIMARY KEY (name);
ALTER TABLE ONLY job1.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (name);
ALTER TABLE ONLY job1.outlines
    ADD CONSTRAINT outlines_pkey PRIMARY KEY (url_id);
ALTER TABLE ONLY job1.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (writer);
ALTER TABLE ONLY job1.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);
ALTER TABLE ONLY job1.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);
ALTER TABLE ONLY job1.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);
ALTER TABLE ONLY job1.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);
ALTER TABLE ONLY job1.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY job1.shards
    ADD CONSTRAINT shards_pkey PRIMARY KEY (number);
ALTER TABLE ONLY job1.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (name);
ALTER TABLE ONLY job1.tally
    ADD CONSTRAINT tally_pkey PRIMARY KEY (state);
ALTER TABLE ONLY job1.urls
    ADD CONSTRAINT urls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY job1.urls
    ADD CONSTRAINT urls_url_excl EXCLUDE USING hash (url WITH =);
ALTER TABLE ONLY job1.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX hosts_lane ON job1.hosts USING btree (lane) WHERE (queued > 0);
CREATE INDEX hosts_queued ON job1.hosts USING btree (priority DESC, queued DESC) WHERE (queued > 0);
CREATE INDEX input_rows_position ON job1.input_rows USING btree ("position") WHERE ("position" >= 0);
CREATE INDEX river_job_args_index ON job1.river_job USING gin (args);
CREATE INDEX river_job_kind ON job1.river_job USING btree (kind);
CREATE INDEX river_job_metadata_index ON job1.river_job USING gin (metadata);
CREATE INDEX river_job_prioritized_fetching_index ON job1.river_job USING btree (state, queue, priority, scheduled_at, id);
CREATE INDEX river_job_state_and_finalized_at_index ON job1.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);
CREATE UNIQUE INDEX river_job_unique_idx ON job1.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND job1.river_job_state_in_bitmask(unique_states, state));
CREATE INDEX river_notification_created_at_idx ON job1.river_notification USING btree (created_at);
CREATE INDEX river_notification_topic_id_idx ON job1.river_notification USING btree (topic, id);
CREATE INDEX urls_pending ON job1.urls USING btree (host, priority DESC, id) WHERE (state = 'pending'::bytea);
CREATE INDEX urls_seeds ON job1.urls USING btree (substr(url, 1, 512)) WHERE ((roles & (1)::bigint) <> 0);
CREATE INDEX urls_taken ON job1.urls USING btree (id) WHERE (state = 'taken'::bytea);
CREATE INDEX urls_waiting ON job1.urls USING btree (due) WHERE (state = 'waiting'::bytea);
ALTER TABLE ONLY job1.lanes
    ADD CONSTRAINT lanes_worker_fkey FOREIGN KEY (worker) REFERENCES job1.workers(id) ON DELETE SET NULL;
