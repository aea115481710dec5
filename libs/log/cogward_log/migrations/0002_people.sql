create table gateway.users (
  id uuid primary key,
  name text not null unique,
  role text not null,
  created_at timestamptz not null
);

create table gateway_private.tokens (
  hash bytea primary key,
  user_id uuid not null,
  kind text not null,
  expires_at timestamptz
);

create table gateway.teams (id uuid primary key, name text not null unique);

create table gateway.memberships (
  team uuid references gateway.teams on delete cascade,
  user_id uuid references gateway.users on delete cascade,
  primary key (team, user_id)
);
create index on gateway.memberships (user_id);
