"""Benchmarks. Each figure is a ratio from one run on one machine."""
