-- The runs of replays. `runner.project` fills it.
create table runner.replayed (
  run uuid primary key,
  replay uuid not null,
  workspace uuid not null,
  original uuid not null,  -- A run tree.
  of_root boolean not null,  -- Then it also saw the history of the original's thread.
  event bigint not null  -- Its ReplayBegun.
);
create index on runner.replayed (replay, event);
create index on runner.replayed (workspace, event);
create index on runner.replayed (original);
