"""Makes `pytest suites` work in a checkout even where plugins are not loaded by entry point."""

pytest_plugins = ["schedcheck.plugin"]
