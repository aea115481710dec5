create table registry.team_models (team uuid primary key, limits jsonb not null);

create table policy.budgets (
  id uuid primary key,
  scope text not null,
  subject_id uuid not null,
  period text not null,
  tokens bigint,
  money numeric,
  by_admin boolean not null,
  unique (subject_id, scope, period)
);

-- What one budget has used and reserved in one day, month or run tree.
create table policy_private.tallies (
  key text primary key,
  run uuid,
  tokens bigint not null,
  cost numeric not null,
  created_at timestamptz not null default now()
) with (fillfactor = 50);

-- Tallies count a reservation from the start, so one whose runner dies stays counted in full.
-- Settled ones are kept for a while, so that a request that comes twice or late changes nothing.
create table policy_private.reservations (
  id uuid primary key,
  settled boolean not null,
  run uuid,
  runner text,
  tallies text[],
  output_tokens bigint,
  tokens bigint,
  cost numeric,
  created_at timestamptz not null default now()
);
create index on policy_private.reservations (run) where not settled;
create index on policy_private.reservations (created_at);
