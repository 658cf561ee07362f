"""Days and months: which days have play, and what changed from one month to the next."""
