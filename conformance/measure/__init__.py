"""Measure the suite: switch off each check of our validator in turn, and see whether a case notices.

Each case runs once with every check on, and leaves a trace. A check is then tried only on the cases whose
trace says that it took part, and only until one verdict changes.
"""
