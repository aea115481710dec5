-- The highest version of a scope is in force. Its text is the content of `event`.
create table policy.versions (
  scope uuid,  -- A workspace, or the zero id for the install.
  version integer,
  event bigint not null,
  source text not null,
  path text,
  saved_at timestamptz not null,
  actor uuid,
  primary key (scope, version)
);
