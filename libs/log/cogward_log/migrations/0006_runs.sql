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

-- One row for each unfinished run tree.
create table runner.leases (
  run uuid primary key,
  workspace uuid not null,
  thread uuid not null,
  turn bigint not null,
  version integer not null,  -- How many events its stream has.
  started boolean not null default false,
  parked boolean not null default false,
  owner text,
  claimed_at timestamptz
) with (fillfactor = 50, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
create index on runner.leases (thread, turn);
create unique index one_run_at_a_time on runner.leases (thread) where started;
create index on runner.leases (turn) where not parked;

create table runner_private.runners (id text primary key, alive_until timestamptz not null);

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

-- In plain SQL it would be planned again for every claim.
create function runner.is_next(l runner.leases) returns boolean language plpgsql stable
set enable_seqscan = off as $$
begin
  return l.started or not exists (
    select from runner.leases o where o.thread = l.thread and (o.started or o.turn < l.turn));
end $$;

-- The read models of run trees. They are in SQL so that a step's commit is one round trip.
create function runner.project(events log.events[]) returns void language plpgsql as $$
declare e log.events; d jsonb;
begin
  foreach e in array events loop
    continue when e.type not like 'run.%' and e.type not like 'approval.%';
    d := e.data;
    case e.type
    when 'run.queued.v1' then
      insert into runner.runs values (e.stream, e.id, e.workspace, (d->>'thread')::uuid, (d->>'user')::uuid,
        coalesce(d->>'kind', 'chat'), coalesce(d->>'source', 'api'), e.at);
      insert into runner.leases values (e.stream, e.workspace, (d->>'thread')::uuid, e.id,
        (select count(*) from log.events where stream = e.stream));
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
end $$;

create type runner.head as (
  run uuid, workspace uuid, version integer, added integer, revision bigint, claims boolean
);

-- A stream's lock. Taking it waits for whoever holds it; `runner.commit` only tries.
create function runner.lock_key(run uuid) returns bigint language sql immutable as $$
  select uuid_hash_extended(run, 0)
$$;

create function runner.lock(tree uuid) returns setof runner.leases language sql as $$
  select pg_advisory_xact_lock(runner.lock_key(tree));
  select * from runner.leases where run = tree
$$;

-- Appends to many run trees at once. A tree's events go in only if its stream is still at
-- `version` and, where one is given, its workspace is still at `revision`. A locked stream is
-- passed over, so that one slow transaction holds up no other run. For each tree it returns
-- its workspace's revision, negated if the events did not go in.
--
-- Starting a statement costs more than its rows do, so a step has as few and as plain ones as can be.
-- An assignment starts none.
create function runner.commit(heads runner.head[], drafts log.draft[]) returns bigint[]
language plpgsql security definer
set search_path = pg_catalog, pg_temp set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare h runner.head; here uuid; newest bigint; won boolean; lost uuid[]; outcomes bigint[]; nothing text;
begin
  nothing := pg_advisory_xact_lock_shared(1);
  foreach h in array heads loop
    if h.workspace is distinct from here then
      here := h.workspace;
      newest := log.revision(here);
    end if;
    if h.revision <> newest or not pg_try_advisory_xact_lock(runner.lock_key(h.run)) then
      won := false;
    elsif h.version = 0 then
      won := not exists (select from runner.runs r where r.id = h.run);
    else
      if h.claims then
        update runner.leases l set version = version + h.added
        where run = h.run and version = h.version and runner.is_next(l);
      else
        update runner.leases set version = version + h.added where run = h.run and version = h.version;
      end if;
      won := found;
    end if;
    if won then
      outcomes := outcomes || newest;
    else
      outcomes := outcomes || -newest;
      lost := lost || h.run;
    end if;
  end loop;
  if lost is not null then
    drafts := array(select d from unnest(drafts) d where d.stream <> all(lost));
  end if;
  nothing := runner.project(log.append(drafts));
  return outcomes;
end $$;
