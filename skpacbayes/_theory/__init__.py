"""The mathematics: theorems, their numerical routines, and how δ is divided between them."""
