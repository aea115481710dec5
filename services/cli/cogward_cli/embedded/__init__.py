"""`cogward up`: Postgres, NATS and the services as private child processes on one data folder."""
