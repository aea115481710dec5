create table registry.providers (name text primary key, provider jsonb not null);

create table registry.models (
  name text primary key,
  provider text not null references registry.providers,
  model jsonb not null
);

create table runner_private.provider_keys (
  id uuid primary key,
  destination text not null,
  sealed bytea not null,
  created_at timestamptz not null default now()
);
