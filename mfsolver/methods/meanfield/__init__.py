"""The mean-field method: cluster the places, plan flows between cells, realise them as routes."""
