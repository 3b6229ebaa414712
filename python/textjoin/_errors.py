"""The errors, one for each exit status of the command, and the class of the warnings."""


class Error(Exception):
    """Any error of textjoin. Its message names the cause and the remedy."""


class FailedError(Error):
    """A database, a file or the data failed the job."""


class UsageError(Error, ValueError):
    """The job is described wrongly, as by a misspelt keyword or column."""


class RefusedError(Error):
    """A limit refused the job."""


class TextjoinWarning(UserWarning):
    """What the command would print after `warning:`."""
