"""A parity report for people (terminal, HTML) and for CI (JUnit)."""
