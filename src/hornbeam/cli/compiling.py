"""`compile`."""

import hornbeam as hb
from hornbeam.cli.options import Threads
from hornbeam.cli.output import say
from hornbeam.runtime.messages import counted


def compile_command(threads: Threads = None) -> None:
    """Compile every kernel now, for an image or for CI."""
    from hornbeam.runtime.machine import cache_folder

    compiled = hb.compile(threads=threads)
    say(f"Compiled {counted(compiled, 'kernel')}. All are now in {cache_folder()}.")
