-- Spend is counted behind the sealed log, so that a run's commit writes none. The tables hold the events up to
-- this one. Readers add runner.uncounted_spend(), so how far the count lags changes no answer.
create table runner.spend_counted (last_event bigint not null, one boolean primary key default true check (one));

-- Names are kept here so that spend outlives an agent.
create table runner.spend_days (
  day date,
  workspace uuid,
  user_id uuid,
  agent uuid,
  model text,
  agent_name text not null,
  last_event bigint not null,  -- The one that gave the name.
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
create index on runner.spend_days (user_id, day);
create index on runner.spend_days (day);

-- The same in fewer rows, for reports on the whole install. A month's `day` is its first.
create table runner.spend_months (like runner.spend_days, primary key (day, workspace, user_id, agent, model))
  with (fillfactor = 70);
create table runner.spend_totals (like runner.spend_days, primary key (day, model)) with (fillfactor = 70);
alter table runner.spend_totals drop workspace, drop user_id, drop agent, drop agent_name, drop last_event;

create function runner.uncounted_spend(upto bigint default 9223372036854775807) returns setof runner.spend_days
language plpgsql stable rows 10 set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare counted bigint := coalesce((select last_event from runner.spend_counted where one), 0);
begin
  return query select (e.at at time zone 'utc')::date, e.workspace, e.actor, m.agent, m.model,
    (array_agg(m.agent_name order by e.id desc))[1], max(e.id), count(*),
    count(*) filter (where m.usage is null), count(*) filter (where m.cost is null),
    coalesce(sum((m.usage->'input_tokens')::bigint), 0)::bigint,
    coalesce(sum((m.usage->'output_tokens')::bigint), 0)::bigint,
    coalesce(sum((m.usage->'cached_tokens')::bigint), 0)::bigint,
    coalesce(sum((m.usage->'cache_write_tokens')::bigint), 0)::bigint, coalesce(sum(m.cost), 0)
  from log.events e, json_to_record(e.data) m(agent uuid, agent_name text, model text, usage jsonb, cost numeric)
  where e.id > counted and e.id <= upto and e.type like 'model.%'
  group by 1, 2, 3, 4, 5;
end $$;

-- All spend. A day, person, workspace, agent and model may have two rows.
create view runner.spend as select * from runner.uncounted_spend() union all select * from runner.spend_days;

-- The three tables add up the same figures, so the lists of them are written once.
do $$
declare
  summed text := 'sum(calls), sum(unreported_calls), sum(unpriced_calls), sum(input_tokens), sum(output_tokens),
    sum(cached_tokens), sum(cache_write_tokens), sum(cost)';
  added text := (
    select string_agg(format('%1$s = s.%1$s + excluded.%1$s', figure[1]), ', ')
    from regexp_matches(summed, '\((\w+)\)', 'g') figure);
  named text := 'agent_name = excluded.agent_name, last_event = excluded.last_event';
begin
  execute format($define$
    create function runner.add_spend(more runner.spend_days[]) returns void language plpgsql as $body$
    begin
      insert into runner.spend_days as s select * from unnest(more)
      on conflict (workspace, day, user_id, agent, model) do update set %2$s, %3$s;

      insert into runner.spend_months as s
      select date_trunc('month', day::timestamp), workspace, user_id, agent, model,
        (array_agg(agent_name order by last_event desc))[1], max(last_event), %1$s
      from unnest(more) group by 1, 2, 3, 4, 5
      on conflict (day, workspace, user_id, agent, model) do update set %2$s, %3$s;

      insert into runner.spend_totals as s select day, model, %1$s from unnest(more) group by 1, 2
      on conflict (day, model) do update set %2$s;
    end $body$
  $define$, summed, added, named);
end $$;

-- Counts the next stretch of the log, and says whether more is left. No event up to `settled` may be yet to commit.
create function runner.count_spend(settled bigint) returns boolean language plpgsql as $$
declare counted bigint := coalesce((select last_event from runner.spend_counted), 0); upto bigint;
begin
  if counted >= coalesce(settled, 0) then
    return false;
  end if;
  upto := least(settled, counted + 20000);
  -- Replicas race for the row, and the loser finds it moved.
  insert into runner.spend_counted values (0) on conflict do nothing;
  perform from runner.spend_counted where last_event = counted for update skip locked;
  if not found then
    return false;
  end if;
  perform runner.add_spend(array(select s from runner.uncounted_spend(upto) s));
  update runner.spend_counted set last_event = upto;
  return upto < settled;
end $$;
