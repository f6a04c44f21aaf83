"""PyVRP and OR-Tools: the integer model that both get, and the searches that drive them.

Both are slow to load. Only their own subpackages import them, and ``backends`` and ``exports``
import those only when a peer is called for.
"""
