"""Compiled geometry: distances, space-filling orders and nearest neighbours."""
