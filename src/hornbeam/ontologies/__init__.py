"""OWL 2 RL and RDFS ontologies, compiled to rules."""
