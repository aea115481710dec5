"""The sandbox of an executor that runs in a cluster: one Kubernetes Job for each job."""
