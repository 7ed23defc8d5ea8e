"""The `xlam` command: its table of subcommands, and how a run ends."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from xlam.errors import XlamError
from xlam_cli.console import TerminalAccount, show_error

# Panel of the help page -> command -> "module:function". Modules import the library only when they run.
COMMANDS = {
    "Carry labels over": {
        "transfer": "stages:transfer",
        "translate": "stages:translate",
        "align": "stages:align",
        "project": "stages:project",
        "review": "review:app",
        "pilot": "pilot:pilot",
        "tune": "tune:tune",
    },
    "Models": {
        "train": "mining:train",
        "combine": "mining:combine",
        "predict": "mining:predict",
        "eval": "eval:evaluate",
        "experiment": "experiment:experiment",
    },
    "Corpora": {
        "show": "show:show",
        "check": "corpus:check",
        "convert": "corpus:convert",
        "merge": "corpus:merge",
        "fetch": "fetch:fetch",
        "cache": "cache:app",
    },
}


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"xlam {version('xlam')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Carry a span-labelled corpus into another language, correct it, and train on it."""


def build() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for panel, commands in COMMANDS.items():
        for name, home in commands.items():
            module, attribute = home.split(":")
            command = getattr(import_module(f"xlam_cli.{module}"), attribute)
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, rich_help_panel=panel)
            else:
                app.command(name, rich_help_panel=panel, no_args_is_help=True)(command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    for name, value in [
        ("TRANSFORMERS_VERBOSITY", "error"),
        ("HF_HUB_VERBOSITY", "error"),
        ("HF_HUB_DISABLE_TELEMETRY", "1"),
    ]:
        os.environ.setdefault(name, value)
    # A scheduler's stop request unwinds like Ctrl-C, so unfinished outputs are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(50_000)  # Records are many small objects with no cycles: looking for some costs a fifth.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    account = TerminalAccount()
    try:
        with account:
            build()(arguments, prog_name="xlam")
    except XlamError as error:
        show_error(str(error))
        sys.exit(1)
    except OSError as error:
        show_error(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except SystemExit as stop:
        if not stop.code:
            account.show()
        raise
