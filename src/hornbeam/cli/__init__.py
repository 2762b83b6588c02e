"""The command line: arguments in, one library call, Rich output.

`--help` must stay quick, so commands use the lazy names of `hornbeam`, or import inside their functions.
"""

import gc
import logging
import os
import re
import shlex
import signal
import socket
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from hornbeam.cli.output import ANSWER_IS_NO, BAD_INPUT, FAILED, INTERRUPTED, Answer, say
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.messages import log

_SECONDS_TO_HANDLE = 1.0
_M_ARENA_MAX = -8
_PARAMETER = re.compile(r'`([a-z_]+)=(|True|False|[-+.e0-9]+|"[^`]*")`')
"""How the library's messages name a parameter: `top=`, `force=True` or `encoding="cp1252"`."""


def main() -> NoReturn:
    gc.set_threshold(500_000)  # Imports and rules make many objects, and hardly any cycles to collect.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # Else its idle threads spin for 0.1 s on import.
    _spare_address_space()
    _end_even_in_native_code()
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115 (it is None after `>&-`)
    status = run(sys.argv[1:])
    # A normal exit would wait for threads that are compiling, and spend time freeing large arrays.
    os._exit(status)


def _spare_address_space() -> None:
    """glibc reserves 64 MB for each thread. Under `ulimit -v` that leaves Polars no room, and it aborts."""
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            import ctypes

            with suppress(AttributeError):  # Only glibc has `mallopt`.
                ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _end_even_in_native_code() -> None:
    """Exit on a Ctrl-C that Python cannot handle in time, as during a long native call by the compiler."""
    handled, (reader, writer) = threading.Event(), socket.socketpair()

    def interrupt(*_: object) -> None:
        handled.set()
        raise KeyboardInterrupt

    def watch() -> None:
        while True:
            if reader.recv(1)[0] == signal.SIGINT and not handled.wait(_SECONDS_TO_HANDLE):
                os._exit(INTERRUPTED)

    def on_swallowed(swallowed: "sys.UnraisableHookArgs") -> None:
        if swallowed.exc_type is KeyboardInterrupt:  # Ctrl-C arrived inside a compiler callback.
            os._exit(INTERRUPTED)
        sys.__unraisablehook__(swallowed)

    sys.unraisablehook = on_swallowed
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)
    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=watch, daemon=True).start()


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    handler = _StandardError()
    log.addHandler(handler)
    try:
        from hornbeam.cli.app import app_for

        try:
            app_for(*arguments[:1])(arguments, prog_name="hornbeam")
        finally:
            with suppress(BrokenPipeError):  # A reader such as `head` closed the pipe.
                sys.stdout.flush()
    except Answer as answer:
        return answer.status
    except SystemExit as ending:
        status = ending.code or 0
        return status if isinstance(status, int) and status != ANSWER_IS_NO else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except HornbeamError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        return _fail("Out of memory. Narrow the job, or run it on a larger machine.")
    except BaseException as error:  # A panic in a native library is no `Exception`.
        if os.environ.get("HORNBEAM_TRACEBACK"):
            traceback.print_exc()
        cause = str(error).strip().partition("\n")[0][:300]
        return _fail(f"Unexpected {type(error).__name__}: {cause} (HORNBEAM_TRACEBACK=1 shows where)", FAILED)
    finally:
        log.removeHandler(handler)
    return 0


def _fail(message: str, status: int = BAD_INPUT) -> int:
    log.error("Error: %s", message)
    return status


def _as_flag(parameter: re.Match[str]) -> str:
    flag, value = parameter[1].replace("predictors", "predictor").replace("_", "-"), parameter[2]
    if value in ("", "True", "False"):
        return f"--no-{flag}" if value == "False" else f"--{flag}"
    return f"--{flag} " + shlex.quote(value.removeprefix('"').removesuffix('"'))


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(_PARAMETER.sub(_as_flag, record.getMessage()))
