"""Replays. Each replayed run is a run tree of its own, so it is leased, metered, cancelled and resumed like any.

It differs in the two parts that its loop is given: a conversation from the past, and tools that only read a record.
"""
