"""The views of the Personae page and of the partner's page."""
