-- A fork goes on from its source's runs before `turn`, and from that run's events up to `entry`.
create table runner.forks (
  thread uuid primary key,
  source uuid not null,
  turn bigint not null,
  entry bigint not null
);
create index on runner.forks (source);

-- The runs whose events, up to `entry`, make a thread's history: its own, and those that it was forked from.
-- With `latest`, at most that many from each thread.
create function runner.lineage(of_thread uuid, after_turn bigint, before_turn bigint, latest integer default null)
returns table (run uuid, turn bigint, entry bigint) language plpgsql stable rows 2 as $$
declare fork runner.forks := row(null, of_thread, before_turn - 1, null);
begin
  loop
    return query select r.id, r.turn,
        coalesce(case when r.turn = fork.turn then fork.entry end, 9223372036854775807)
      from runner.runs r
      where r.thread = fork.source and r.turn > after_turn and r.turn <= least(fork.turn, before_turn - 1)
      order by r.turn desc limit latest;
    select * into fork from runner.forks f where f.thread = fork.source and f.turn > after_turn;
    exit when not found;
  end loop;
end $$;

-- Histories that a runner keeps in memory hold only while `last_event` stands still.
create table runner.forgettings (
  workspace uuid primary key,
  last_event bigint not null,
  everything boolean not null
);
