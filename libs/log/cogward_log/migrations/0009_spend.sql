-- Names are kept here so that spend outlives an agent.
create table runner.spend (
  day date,
  workspace uuid,
  user_id uuid,
  agent uuid,
  model text,
  agent_name text not null,
  calls bigint not null,
  unreported_calls bigint not null,
  unpriced_calls bigint not null,
  input_tokens bigint not null,
  output_tokens bigint not null,
  cached_tokens bigint not null,
  cache_write_tokens bigint not null,
  cost numeric not null,
  primary key (workspace, day, user_id, agent, model)
) with (fillfactor = 70);
create index on runner.spend (user_id, day);
create index on runner.spend (day);

create function runner.count_spend(events log.events[]) returns void language plpgsql as $$
begin
  insert into runner.spend as s
  select (u.at at time zone 'utc')::date, u.workspace, u.actor, m.agent, m.model,
    (array_agg(m.agent_name order by u.id desc))[1], count(*),
    count(*) filter (where m.usage is null), count(*) filter (where m.cost is null),
    coalesce(sum((m.usage->'input_tokens')::bigint), 0), coalesce(sum((m.usage->'output_tokens')::bigint), 0),
    coalesce(sum((m.usage->'cached_tokens')::bigint), 0),
    coalesce(sum((m.usage->'cache_write_tokens')::bigint), 0), coalesce(sum(m.cost), 0)
  from unnest(events) u, json_to_record(u.data) m(agent uuid, agent_name text, model text, usage jsonb, cost numeric)
  where u.type like 'model.%'
  group by 1, 2, 3, 4, 5 order by 1, 2, 3, 4, 5  -- One order for all runners, so that none deadlocks.
  on conflict (workspace, day, user_id, agent, model) do update set agent_name = excluded.agent_name,
    calls = s.calls + excluded.calls, unreported_calls = s.unreported_calls + excluded.unreported_calls,
    unpriced_calls = s.unpriced_calls + excluded.unpriced_calls,
    input_tokens = s.input_tokens + excluded.input_tokens,
    output_tokens = s.output_tokens + excluded.output_tokens,
    cached_tokens = s.cached_tokens + excluded.cached_tokens,
    cache_write_tokens = s.cache_write_tokens + excluded.cache_write_tokens, cost = s.cost + excluded.cost;
end $$;
