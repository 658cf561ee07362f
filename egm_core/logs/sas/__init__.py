"""Machine events in the Slot Accounting System protocol (SAS), as transactions."""
