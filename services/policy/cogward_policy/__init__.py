"""Rules, the decision on every call, approvals, budgets and the audit chain."""
