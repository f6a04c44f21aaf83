"""One policy for any number of cells, trained through the differentiable dynamics."""
