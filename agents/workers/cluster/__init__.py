"""Gives the pool its workers on a Ray cluster.

    crew  ->  relay  ->  actor  ->  worker
    (the user's machine)   (a node)

Each is a process. Only `relay` imports Ray, and neither it nor `actor` imports the engine.
"""
