"""The exception that tossup raises for a cause that the user can fix."""


class TossupError(ValueError):
    """Invalid or missing input.

    The message names the parameter and its value, or the file and row, and then the fix. A
    parameter is written in backticks, as `as_of`, which the command line replaces by its flag.
    """


class InvalidModelOutputError(TossupError):
    """A user's model returned something that is not a forecast of its inputs."""
