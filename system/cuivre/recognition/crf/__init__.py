"""Linear-chain CRFs for the two published systems: CRF++ or CRFsuite trains, NumPy decodes."""
