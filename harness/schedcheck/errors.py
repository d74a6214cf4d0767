"""The two ways a run ends without a judgement. Both are shown as a message, with no traceback."""


class InputError(Exception):
    """The user's file or option is wrong. The message names where, and why."""


class HarnessError(Exception):
    """The harness or its cluster could not do its part, so the run proves nothing."""
