"""Rules that raise alerts, whom to approach, and whether approaching helped."""
