"""PyVRP as a method. Of these modules only ``plans`` can be imported without loading it."""
