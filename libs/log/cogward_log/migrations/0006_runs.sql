create table runner.threads (
  id uuid primary key,
  workspace uuid not null,
  name text,
  runs integer not null,
  first_event bigint not null,
  last_event bigint not null,
  created_at timestamptz not null,
  updated_at timestamptz not null
);
create index on runner.threads (workspace, last_event);

-- It holds no text, only the ids of the events that do, so forgetting leaves no copy here.
create table runner.runs (
  id uuid primary key,
  turn bigint not null,  -- The id of its first event.
  workspace uuid not null,
  thread uuid not null,
  user_id uuid not null,
  kind text not null,
  source text not null,
  created_at timestamptz not null,
  ending text,
  finished_at timestamptz,
  last_word bigint  -- The event with its output, or its error.
) with (fillfactor = 90);
create unique index on runner.runs (turn);
create index on runner.runs (workspace, turn);
create index on runner.runs (thread, turn);

-- One row for each unfinished run tree. Locking it is taking the stream's lock.
create table runner.leases (
  run uuid primary key,
  workspace uuid not null,
  thread uuid not null,
  turn bigint not null,
  version integer not null default 0,
  started boolean not null default false,
  parked boolean not null default false,
  owner text,
  claimed_at timestamptz
) with (fillfactor = 50, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
create index on runner.leases (thread, turn);
create unique index one_run_at_a_time on runner.leases (thread) where started;
create index on runner.leases (turn) where not parked;

create table runner_private.runners (id text primary key, alive_until timestamptz not null);

-- Names are kept here so that spend outlives an agent.
create table runner.spend (
  day date,
  workspace uuid,
  user_id uuid,
  agent uuid,
  model text,
  agent_name text not null,
  calls bigint not null,
  unreported_calls bigint not null,
  unpriced_calls bigint not null,
  input_tokens bigint not null,
  output_tokens bigint not null,
  cached_tokens bigint not null,
  cache_write_tokens bigint not null,
  cost numeric not null,
  primary key (workspace, day, user_id, agent, model)
) with (fillfactor = 70);
create index on runner.spend (user_id, day);
create index on runner.spend (day);

create table policy.approvals (
  id uuid primary key,
  event bigint not null unique,
  run uuid not null,
  workspace uuid not null,
  user_id uuid not null,
  approvers text[] not null,
  expires_at timestamptz not null,
  status text not null default 'pending',
  answered_by uuid
);
create index on policy.approvals (run);
create index on policy.approvals (workspace, event);
create index on policy.approvals (event) where status = 'pending';
create index on policy.approvals (expires_at) where status = 'pending';

create function runner.is_next(l runner.leases) returns boolean language sql stable as $$
  select l.started or not exists (
    select from runner.leases o where o.thread = l.thread and (o.started or o.turn < l.turn))
$$;

-- The read models of run trees. They are in SQL so that a step's commit is one round trip.
create function runner.project(events log.events[]) returns void language plpgsql as $$
declare e log.events; d jsonb; spent boolean := false;
begin
  foreach e in array events loop
    spent := spent or e.type like 'model.%';
    continue when e.type not like 'run.%' and e.type not like 'approval.%';
    d := e.data;
    case e.type
    when 'run.queued.v1' then
      insert into runner.runs values (e.stream, e.id, e.workspace, (d->>'thread')::uuid, (d->>'user')::uuid,
        coalesce(d->>'kind', 'chat'), coalesce(d->>'source', 'api'), e.at);
      insert into runner.leases values (e.stream, e.workspace, (d->>'thread')::uuid, e.id);
      if not d ? 'kind' then
        insert into runner.threads as t
        values ((d->>'thread')::uuid, e.workspace, d->>'thread_name', 1, e.id, e.id, e.at, e.at)
        on conflict (id) do update set runs = t.runs + 1,
          first_event = least(t.first_event, e.id), last_event = greatest(t.last_event, e.id),
          created_at = least(t.created_at, e.at), updated_at = greatest(t.updated_at, e.at);
      end if;
    when 'run.replaying.v1' then
      insert into runner.replayed select r.id, r.thread, e.workspace, (d->'original'->>'tree_id')::uuid,
        d->'original'->'tree_id' = d->'original'->'run_id', e.id
      from runner.runs r where r.id = e.stream;
    when 'run.claimed.v1' then
      update runner.leases set started = true, parked = false, owner = d->>'runner', claimed_at = e.at
      where run = e.stream;
    when 'run.parked.v1', 'run.released.v1' then
      update runner.leases set parked = e.type = 'run.parked.v1', owner = null where run = e.stream;
    when 'run.finished.v1' then
      delete from runner.leases where run = e.stream;
      update runner.runs set ending = d->>'status', finished_at = e.at,
        last_word = case when d->>'status' <> 'succeeded' then e.id else (
          select w.id from log.events w where w.stream = e.stream
            and w.type in ('model.replied.v1', 'call.finished.v1') order by w.id desc limit 1) end
      where id = e.stream;
    when 'approval.requested.v1' then
      insert into policy.approvals values ((d->>'approval')::uuid, e.id, e.stream, e.workspace, e.actor,
        array(select jsonb_array_elements_text(d->'approvers')), (d->>'expires_at')::timestamptz);
    when 'approval.answered.v1' then
      update policy.approvals set status = d->>'answer', answered_by = (d->>'by')::uuid
      where id = (d->>'approval')::uuid;
      update runner.leases set parked = false where run = e.stream;
    else null;
    end case;
  end loop;

  update runner.leases l set version = version + n.added
  from (select stream, count(*) as added from unnest(events) group by stream) n where l.run = n.stream;

  if spent then
    insert into runner.spend as s
    select (u.at at time zone 'utc')::date, u.workspace, u.actor, m.agent, m.model,
      (array_agg(m.agent_name order by u.id desc))[1], count(*),
      count(*) filter (where m.usage is null), count(*) filter (where m.cost is null),
      coalesce(sum((m.usage->'input_tokens')::bigint), 0), coalesce(sum((m.usage->'output_tokens')::bigint), 0),
      coalesce(sum((m.usage->'cached_tokens')::bigint), 0),
      coalesce(sum((m.usage->'cache_write_tokens')::bigint), 0), coalesce(sum(m.cost), 0)
    from unnest(events) u, json_to_record(u.data) m(agent uuid, agent_name text, model text, usage jsonb, cost numeric)
    where u.type like 'model.%'
    group by 1, 2, 3, 4, 5 order by 1, 2, 3, 4, 5  -- One order for all runners, so that none deadlocks.
    on conflict (workspace, day, user_id, agent, model) do update set agent_name = excluded.agent_name,
      calls = s.calls + excluded.calls, unreported_calls = s.unreported_calls + excluded.unreported_calls,
      unpriced_calls = s.unpriced_calls + excluded.unpriced_calls,
      input_tokens = s.input_tokens + excluded.input_tokens,
      output_tokens = s.output_tokens + excluded.output_tokens,
      cached_tokens = s.cached_tokens + excluded.cached_tokens,
      cache_write_tokens = s.cache_write_tokens + excluded.cache_write_tokens, cost = s.cost + excluded.cost;
  end if;
end $$;

create type runner.head as (run uuid, workspace uuid, version integer, revision bigint, claims boolean);

-- Appends to many run trees at once. A tree's events go in only if its stream is still at
-- `version` and, where one is given, its workspace is still at `revision`. A locked stream is
-- passed over, so that one slow transaction holds up no other run.
create function runner.commit(heads runner.head[], drafts log.draft[])
returns table (accepted boolean, revision bigint) language plpgsql security definer
set search_path = pg_catalog, pg_temp set plan_cache_mode = force_generic_plan set enable_seqscan = off
set enable_hashjoin = off set enable_mergejoin = off set enable_bitmapscan = off as $$
declare won uuid[];
begin
  perform pg_advisory_xact_lock_shared(1);
  won := array(
    select h.run from unnest(heads) h
    where (h.revision is null or h.revision = log.revision(h.workspace)) and case
      when h.version = 0 then (select true from runner.runs r where r.id = h.run) is null
      else (select true from runner.leases l where l.run = h.run and l.version = h.version
              and (not h.claims or runner.is_next(l)) for update skip locked) end);
  if cardinality(won) < cardinality(heads) then
    drafts := array(select d from unnest(drafts) d where d.stream = any(won));
  end if;
  perform runner.project(log.append(drafts));
  return query select h.run = any(won), log.revision(h.workspace) from unnest(heads) h;
end $$;

create function runner.lock(tree uuid) returns setof runner.leases language sql security definer
set search_path = pg_catalog, pg_temp as $$
  select * from runner.leases where run = tree for update
$$;
