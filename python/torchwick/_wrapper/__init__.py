"""Puts `torchwick wrap` in front of the compilers that other build systems run."""
