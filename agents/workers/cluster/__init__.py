"""Plays a tournament's chunks on a Ray cluster.

    pool  ->  relay  ->  actor  ->  worker
    (the user's machine)   (a node, for each CPU)

Each is a process. Only `relay` imports Ray, and neither it nor `actor` imports the engine.
"""
