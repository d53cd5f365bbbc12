"""Runs users' bots in processes of their own: a fresh one for each seat of each play.

worker (hosted)  ->  fork_server  ->  host, with a Python bot
                 ->  a program, for an `exec:` spec
"""
