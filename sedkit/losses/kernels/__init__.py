"""Compiled forward-backward passes over one sequence. Importing a module here imports numba.

numba's cache notices changes to a kernel's own file only: after editing `wide.py`, delete `__pycache__`.
"""
