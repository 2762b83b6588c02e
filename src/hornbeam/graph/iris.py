"""Which names are IRIs. IRIs are compared character by character, and so are never normalised."""

import re
from unicodedata import normalize

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
RDF_TYPE, RDF_REIFIES = RDF + "type", RDF + "reifies"
SAME_AS = OWL + "sameAs"
BLANK = "_:"
"""What the name of a blank node starts with."""

# `Category:Physics` and `HGNC:11603` are valid IRIs too, but are seldom meant as such.
_SCHEMES_WITHOUT_HOST = "urn|mailto|tel|tag|did|doi|dtmi|geo|data|info|file|ark|uuid|news|sip"
EVIDENT_IRI = rf"^(?:[A-Za-z][A-Za-z0-9+.-]*://|(?:{_SCHEMES_WITHOUT_HOST}):)"
KEPT_AS_WRITTEN = "^<?" + EVIDENT_IRI.removeprefix("^")


def normal_name(name: str) -> str:
    """A user's name as a graph holds it: in NFC, unless it is an IRI."""
    return name if name.isascii() or re.match(KEPT_AS_WRITTEN, name) else normalize("NFC", name)
