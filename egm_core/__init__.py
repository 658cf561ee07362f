"""Sessions, personae and gambler-risk models from gaming machine logs."""
