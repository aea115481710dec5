create index deleted_workspaces on log.events (id) where type = 'workspace.deleted.v1';
