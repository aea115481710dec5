create table gateway.users (
  id uuid primary key,
  name text not null unique,
  role text not null,
  created_at timestamptz not null,
  disabled boolean not null default false,
  external boolean not null default false
);
create unique index on gateway.users (lower(name));

create table gateway.teams (id uuid primary key, name text not null unique);
create unique index on gateway.teams (lower(name));

create table gateway.memberships (
  team uuid references gateway.teams on delete cascade,
  user_id uuid references gateway.users on delete cascade,
  primary key (team, user_id)
);
create index on gateway.memberships (user_id);

create table gateway.tokens (
  id uuid primary key,
  user_id uuid not null references gateway.users on delete cascade,
  name text not null,
  scope text not null,
  workspaces uuid[],
  parent uuid,
  created_at timestamptz not null,
  expires_at timestamptz not null
);
create index on gateway.tokens (user_id, id);

-- Whoever can ask: a user, or one of their API tokens. A narrowed token has only a member's powers.
create view gateway.readers as
  select id, id as user_id, role, role = 'admin' as reaches_all, 'full' as scope, null::uuid[] as workspaces
  from gateway.users where not disabled
  union all
  select t.id, u.id, case when t.scope = 'full' and t.workspaces is null then u.role else 'member' end,
    u.role = 'admin', t.scope, t.workspaces
  from gateway.tokens t join gateway.users u on u.id = t.user_id where not u.disabled;

-- Everything that a request can present, by its SHA-256.
create table gateway_private.credentials (
  hash bytea primary key,
  reader uuid not null,  -- An API token's id; for every other kind, the user's.
  kind text not null,  -- admin-token, token, code (of a one-time link), or how a session began.
  expires_at timestamptz not null,
  created_at timestamptz not null default now()
);
create index on gateway_private.credentials (reader);
create index on gateway_private.credentials (expires_at);

create table gateway_private.passwords (user_id uuid primary key, hash text not null);

create table gateway_private.guesses (
  key bytea primary key,
  count integer not null,
  expires_at timestamptz not null
);
create index on gateway_private.guesses (expires_at);

create table gateway_private.identities (
  issuer text,
  subject text,
  user_id uuid not null unique,
  primary key (issuer, subject)
);
