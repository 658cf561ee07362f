"""The views of the Alerts and Contacts pages."""
