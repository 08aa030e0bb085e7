"""The code that runs in a worker and its forks.

A worker imports this as a top-level package, so its modules import only one another, relatively,
and the standard library. Every page that it holds makes each fork slower.
"""
