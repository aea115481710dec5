-- By this a runner, which is not given the admin token, can redact it. It has one row.
create table gateway_private.admin_token_print (
  one boolean primary key default true check (one),
  start text not null,
  length integer not null,
  salt bytea not null,
  digest bytea not null
);
