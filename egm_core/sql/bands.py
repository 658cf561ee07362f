"""The parts of the day. A session belongs to the one in which it starts."""

# Each with its first local hour. Late night is the night of the risk markers.
BANDS = {"Late night": 0, "Morning": 6, "Afternoon": 12, "Evening": 18}
LATE_NIGHT, HOURS = "Late night", 6
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def band_of(hour: str) -> str:
    """SQL for the band of an hour."""
    return f"{list(BANDS)}[{hour} // {HOURS} + 1]"


def hours_of(band: str) -> str:
    return f"{BANDS[band]:02}:00 to {BANDS[band] + HOURS:02}:00"
