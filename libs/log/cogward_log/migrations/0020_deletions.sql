create index events_deleting_workspaces on log.events (workspace) where type = 'workspace.deleted.v1';
