"""The `basketry` command. It parses arguments and prints; all work goes through the public API."""

import os
import signal
import sys

from basketry.errors import BasketryError, speaks_flags


def main() -> None:
    # NumPy's linear algebra is never used, and its idle threads would spin on the miners' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Exiting, unlike being killed, removes a half-written file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status."""
    from basketry.cli.commands import app

    token = speaks_flags.set(True)
    try:
        app(arguments, prog_name="basketry")
    except SystemExit as done:
        return int(done.code or 0)
    except (BasketryError, OSError, ImportError) as error:
        print(f"error: {error}", file=sys.stderr)
    except MemoryError:
        print("error: there is not enough memory for this.", file=sys.stderr)
    finally:
        speaks_flags.reset(token)
    return 1
