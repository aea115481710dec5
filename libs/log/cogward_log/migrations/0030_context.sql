-- These hold no text, only the ids of the events that do, so erasing leaves no copy here.
-- With Contextverse as the store they say what Cogward last saw there.
create table context.documents (
  path text collate "C" primary key,
  version integer not null,
  event bigint not null,
  creator uuid
);

-- An erased version keeps its row, so that its number is never given again.
create table context.versions (
  event bigint primary key,
  path text collate "C" not null,
  version integer not null,
  cause uuid
);
create index on context.versions (path, version);
create index on context.versions (cause) where cause is not null;

create table context.bindings (
  workspace uuid not null,
  agent uuid,
  path text collate "C" not null,
  unique nulls not distinct (workspace, agent, path)
);
create index on context.bindings (path);

-- Whether a path is a place, or lies in it. '0' follows '/', and a range can use an index.
create function context.within(path text, place text) returns boolean language sql immutable as $$
  select path >= place and path < place || '0' and (path = place or path > place || '/')
$$;
