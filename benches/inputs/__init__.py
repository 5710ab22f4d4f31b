"""Generators of the benchmark's inputs, one module for each area."""
