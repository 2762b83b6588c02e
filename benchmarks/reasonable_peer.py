"""OWL 2 RL by `reasonable`, from Turtle to Turtle: `reasonable_peer.py SECONDS BYTES OUTPUT FILE...`."""

import resource
import signal
import sys

import reasonable

signal.alarm(int(sys.argv[1]))
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]),) * 2)
reasoner = reasonable.PyReasoner()
for path in sys.argv[4:]:
    reasoner.load_file(path)
# Joining the terms takes a fraction of the time of an rdflib graph and its serialiser.
with open(sys.argv[3], "w", encoding="utf-8") as output:  # noqa: PTH123
    output.writelines(f"{s.n3()} {p.n3()} {o.n3()} .\n" for s, p, o in reasoner.reason())
print("done", end="")
