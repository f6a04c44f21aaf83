"""MATAC-RG as the paper has it: a Markov game in steps, and a policy that is tied to one map."""
