"""The rules, one module or package each. Every module here has a `RULE`, and is found by that."""
