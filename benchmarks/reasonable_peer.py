"""OWL 2 RL by `reasonable`, from Turtle to Turtle: `reasonable_peer.py SECONDS OUTPUT FILE...`."""

import signal
import sys

import reasonable

signal.alarm(int(sys.argv[1]))
reasoner = reasonable.PyReasoner()
for path in sys.argv[3:]:
    reasoner.load_file(path)
# Joining the terms takes a fraction of the time of an rdflib graph and its serialiser.
with open(sys.argv[2], "w", encoding="utf-8") as output:  # noqa: PTH123
    output.writelines(f"{s.n3()} {p.n3()} {o.n3()} .\n" for s, p, o in reasoner.reason())
print("done", end="")
