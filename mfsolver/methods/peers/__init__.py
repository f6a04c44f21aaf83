"""PyVRP and OR-Tools: the integer model that both get, and the searches that drive them."""
