"""A command with its arguments, which can be run as a program or through the Python API."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

import tossup

TOSSUP_EXECUTABLE = Path(sys.executable).with_name("tossup")


@dataclass(frozen=True)
class Task:
    """One row of a table of timings.

    Attributes:
        command: The name of the command, and of its function in `tossup`.
        description: What it runs on.
        arguments: Its positional arguments.
        options: Its keyword arguments, whose names are also those of its flags.
    """

    command: str
    description: str
    arguments: list[str] = field(default_factory=list)
    options: dict[str, object] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """The row's label."""
        return f"`{self.command}`: {self.description}"

    def build_command_line(self, executable: Path = TOSSUP_EXECUTABLE) -> list[object]:
        """Build the program and arguments that run the task as a command.

        Unless the task has `out`, a forecast or a projection is saved without its report.
        """
        command_line: list[object] = [executable, self.command, *self.arguments]
        for name, value in self.options.items():
            flag = "--" + name.replace("_", "-")
            command_line += [flag, *(value if isinstance(value, list) else [value])]
        if self.command in ("forecast", "project") and "out" not in self.options:
            command_line += ["--out", f"{self.command}-tables", "--no-report"]
        if self.command == "chart":  # This command never overwrites a file.
            return ["sh", "-c", 'rm -f chart.svg; exec "$@" --out chart.svg', "sh", *command_line]
        return command_line

    def call_function(self) -> None:
        """Run the task through the Python API."""
        options = self.options
        if self.command == "chart":  # A chart is rendered only when it is saved.
            Path("chart.svg").unlink(missing_ok=True)
            options = options | {"out": "chart.svg"}
        getattr(tossup, self.command)(*self.arguments, **options)
