"""The `judges` command."""

import errno
import gc
import io
import logging
import sys
from typing import Any

import click

from judges.cli.commands import COMMANDS
from judges.cli.output import Notices, say_lines
from judges.common.errors import InputError, JudgesError, log
from judges.common.options import naming_flags
from judges.output.results import BAD_INPUT, UNFINISHED
from judges.spec.version import VERSION


class _Judges(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Run a command. What a user can mend ends in a message and an exit status, with no traceback."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        gc.set_threshold(50_000)  # by default, a large study's items are searched for cycles over and over
        # With --fresh, the same command would move the finished records aside again.
        again = "the same command without --fresh" if "--fresh" in ctx.args else "the same command"
        notices = Notices()
        log.addHandler(notices)
        log.setLevel(logging.INFO)
        status = UNFINISHED
        try:
            with naming_flags():
                return super().invoke(ctx)
        except InputError as error:
            message, status = str(error), BAD_INPUT
        except JudgesError as error:
            message = str(error)
        except KeyboardInterrupt:
            message = f"interrupted. Finished records are kept, and {again} goes on from them."
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            fix = "Free some space" if error.errno in (errno.ENOSPC, errno.EFBIG) else "Mend that"
            message = f"{error}. Finished records are kept. {fix}, then run {again}."
        finally:
            log.removeHandler(notices)
        say_lines(f"error: {message}", err=True)
        ctx.exit(status)


@click.group(
    "judges",
    cls=_Judges,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(VERSION)
def main() -> None:
    """Score text with a panel of open-weight judges, and learn how far the result can be trusted.

    Start with `judges run tf1`. Exit status: 0 done, 1 unfinished, 2 bad input, 3 a gate failed.
    """
