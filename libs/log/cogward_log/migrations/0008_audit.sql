-- The events that can end an audit record. The other three of a step's four stay out of the index.
create function log.ends_record(type text) returns boolean language sql immutable as $$
  select type in ('call.finished.v1', 'run.finished.v1')
    or not (type like 'call.%' or type like 'model.%' or type like 'run.%' or type like 'approval.%')
$$;
create index on log.events (workspace, id) where log.ends_record(type);
