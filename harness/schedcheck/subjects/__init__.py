"""What is tested: how it starts, what it claims, and its identity and roles.

Nothing in a subject is changed or instrumented.
"""
