"""What a run keeps while its methods work: time, the best plan, proofs and progress."""
