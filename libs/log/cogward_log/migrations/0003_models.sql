create table registry.providers (name text primary key, provider jsonb not null);

create table registry.models (
  name text primary key,
  provider text not null references registry.providers,
  model jsonb not null
);
