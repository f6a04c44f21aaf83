"""The colours that still pictures and the page share."""

# Blue and orange differ without colour vision too.
LOADED = "#2166ac"
EMPTY = "#e66101"
FAINT = "#b8b8b8"
