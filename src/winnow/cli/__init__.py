"""The `winnow` command. `app` declares the commands, and each imports what it needs only when it runs."""

import gc
import signal


def main() -> None:
    # Start-up and exit make little garbage among very many objects, so collecting it then is wasted time.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from winnow.cli.app import app

    try:
        app(prog_name="winnow")
    finally:
        gc.freeze()
