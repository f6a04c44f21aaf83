"""What the compiled searches share: distances, curves, nearest neighbours and a route's sums."""
