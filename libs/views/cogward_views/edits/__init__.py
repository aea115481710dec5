"""Commands and projections that both their own service and the registry run.

A workspace file spans several services, and is applied in one transaction: the registry's.
"""
