"""The logical layer: rules lowered to predicates, clauses, denials and plans."""
