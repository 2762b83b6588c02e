"""SHACL: reading shapes, compiling them to rules, and writing reports and shapes."""
