"""Labels that people give to sessions: who said what, how far they agree, and what can be learned from them."""
