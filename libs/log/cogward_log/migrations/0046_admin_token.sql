-- By this a service that is not given the admin token can redact it. It has one row.
create table gateway_private.admin_token_print (
  one boolean primary key default true check (one),
  start text not null,
  length integer not null,
  salt bytea not null,
  digest bytea not null
);
create view gateway.admin_token_print as
  select start, length, salt, digest from gateway_private.admin_token_print;
