"""Starting real processes."""

import os
import subprocess
import sys

HORNBEAM = [sys.executable, "-m", "hornbeam"]


def start(*command, **environment):
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env={**os.environ, **environment})
