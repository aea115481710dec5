-- No text is kept here, only keyed digests of it.

-- Which run a request at a door started, so that asking again finds it.
create table gateway_private.door_requests (
  run uuid primary key,
  digest bytea not null,
  attended_until timestamptz not null,
  answered boolean not null default false
);
create index on gateway_private.door_requests (digest);

-- The run whose reply ended a chat's history.
create table gateway_private.chats (
  digest bytea,
  run uuid,
  instructions bytea not null,
  continued boolean not null default false,
  at timestamptz not null default now(),
  primary key (digest, run)
);
create index on gateway_private.chats (at);

-- The clients that have been handed untrusted text.
create table gateway_private.tainted (
  reader uuid primary key,
  until timestamptz not null
);
