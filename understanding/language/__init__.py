"""Words, numbers, dates and times in English, Hungarian and Chinese text."""
