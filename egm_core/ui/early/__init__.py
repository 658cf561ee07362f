"""The Classifiers and Live replay pages."""
