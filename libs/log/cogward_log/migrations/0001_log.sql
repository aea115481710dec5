-- Each service has two schemas. NAME holds its read models, which every service may read and
-- `cogward rebuild` makes again. NAME_private holds what is not in the log, such as secrets.
do $$
declare service text;
begin
  foreach service in array '{gateway,registry,runner,policy,context,egress}'::text[] loop
    execute format('create schema %I; create schema %I', service, service || '_private');
  end loop;
end $$;

create sequence log.event_ids;

create table log.events (
  id bigint primary key,
  at timestamptz not null,
  stream uuid not null,
  workspace uuid,
  actor uuid,
  cause uuid,  -- The call that an agent did this with.
  type text not null,
  data json not null,  -- Not jsonb: the chain covers these exact bytes.
  digest bytea  -- Of the content's salt and body.
);
create index on log.events (stream, id);

create table log.contents (
  event bigint primary key,
  salt bytea not null,
  body bytea not null
);

-- One row seals the events after the previous row's `last_event`, in the order of their ids.
create table log.seals (
  position bigint primary key,  -- How many events are sealed with this row.
  last_event bigint not null unique,
  head bytea not null,
  leaves bytea not null,  -- Each event's own hash, so that the first bad one can be named.
  follows bigint not null unique  -- The previous row's position: the chain cannot fork.
);
alter table log.seals alter leaves set storage external;

create function log.refuse() returns trigger language plpgsql as $$
begin
  raise exception 'log.% is append-only', tg_table_name;
end $$;
create trigger append_only before update or delete or truncate on log.events execute function log.refuse();
create trigger append_only before update or delete or truncate on log.seals execute function log.refuse();
create trigger erase_only before update or truncate on log.contents execute function log.refuse();

create type log.draft as (
  stream uuid, workspace uuid, actor uuid, cause uuid, at timestamptz, type text, data json,
  digest bytea, salt bytea, body bytea
);

-- Ids are drawn inside the insert, after it has locked log.events. The sequencer relies on that.
create function log.append(drafts log.draft[]) returns log.events[] language plpgsql as $$
declare appended log.events[];
begin
  with numbered as materialized (select nextval('log.event_ids') as id, d.* from unnest(drafts) d),
  beside as (insert into log.contents select id, salt, body from numbered where body is not null),
  added as (
    insert into log.events as e
    select id, at, stream, workspace, actor, cause, type, data, digest from numbered returning e
  )
  select coalesce(array_agg(e), '{}') into appended from added;
  return appended;
end $$;

-- Counts changes to what policy reads, for each workspace and (the zero id) for the whole install.
create table log.revisions (scope uuid primary key, revision bigint not null);
insert into log.revisions values ('00000000-0000-0000-0000-000000000000', 1);

-- Both counts only grow, so their sum stands still exactly when both do.
create function log.revision(workspace uuid) returns bigint language plpgsql stable as $$
begin
  return (select sum(revision) from log.revisions
          where scope in (workspace, '00000000-0000-0000-0000-000000000000'));
end $$;

-- Commits that start calls share advisory lock 1, and a revision takes it alone, only while it
-- commits. So once a revocation is acknowledged, no start that missed it can still commit.
create function log.fence() returns trigger language plpgsql as $$
begin
  perform pg_advisory_xact_lock(1);
  return null;
end $$;
create constraint trigger fence after insert or update on log.revisions
  deferrable initially deferred for each row execute function log.fence();
