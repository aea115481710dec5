-- Sums of runner.spend over the days that have closed, for reports on the whole install. They reach as far as
-- the last day in spend_by_day. Reports read later days from runner.spend, so a lag changes no answer.
create table runner.spend_by_day (like runner.spend, primary key (day, model));
alter table runner.spend_by_day drop workspace, drop user_id, drop agent, drop agent_name;

-- Its `day` is the month's first.
create table runner.spend_by_month (like runner.spend, primary key (day, workspace, user_id, agent, model));

create function runner.spend_summed_to() returns date language sql stable as $$
  select coalesce(max(day), '-infinity') from runner.spend_by_day
$$;

-- Calls that began before midnight have ten minutes to commit.
create function runner.spend_day_to_sum() returns date language sql as $$
  select min(day) from runner.spend where day > (select runner.spend_summed_to())
    and day < ((now() - interval '10 minutes') at time zone 'utc')::date
$$;

-- Adds one closed day, and says whether it did. Runs cannot commit meanwhile, so it waits for nobody for long.
create function runner.sum_spend() returns boolean language plpgsql set lock_timeout = '100ms' as $$
declare closed date;
begin
  perform pg_advisory_xact_lock_shared(1);  -- A rebuild has it alone.
  if runner.spend_day_to_sum() is null then
    return false;
  end if;
  lock table runner.spend in share row exclusive mode;
  closed := runner.spend_day_to_sum();

  insert into runner.spend_by_day
  select day, model, sum(calls), sum(unreported_calls), sum(unpriced_calls), sum(input_tokens),
    sum(output_tokens), sum(cached_tokens), sum(cache_write_tokens), sum(cost)
  from runner.spend where day = closed group by day, model;

  insert into runner.spend_by_month as s
  select date_trunc('month', day::timestamp), workspace, user_id, agent, model, agent_name, calls,
    unreported_calls, unpriced_calls, input_tokens, output_tokens, cached_tokens, cache_write_tokens, cost
  from runner.spend where day = closed
  on conflict (day, workspace, user_id, agent, model) do update set agent_name = excluded.agent_name,
    calls = s.calls + excluded.calls, unreported_calls = s.unreported_calls + excluded.unreported_calls,
    unpriced_calls = s.unpriced_calls + excluded.unpriced_calls,
    input_tokens = s.input_tokens + excluded.input_tokens,
    output_tokens = s.output_tokens + excluded.output_tokens,
    cached_tokens = s.cached_tokens + excluded.cached_tokens,
    cache_write_tokens = s.cache_write_tokens + excluded.cache_write_tokens, cost = s.cost + excluded.cost;
  return closed is not null;
exception when lock_not_available then
  return false;
end $$;

-- Spend that comes later still, as from a runner with a slow clock, takes the sums back to its month's start.
create function runner.reopen_spend() returns trigger language plpgsql as $$
declare month date := date_trunc('month', new.day::timestamp);
begin
  if new.day <= runner.spend_summed_to() then
    delete from runner.spend_by_day where day >= month;
    delete from runner.spend_by_month where day >= month;
  end if;
  return null;
end $$;
create trigger late after insert or update on runner.spend for each row
  when (new.day < (clock_timestamp() at time zone 'utc')::date) execute function runner.reopen_spend();
