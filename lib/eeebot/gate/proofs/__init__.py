"""The kinds of proof that take a run of their own. `gate/rules/proof.py` chooses among them."""
