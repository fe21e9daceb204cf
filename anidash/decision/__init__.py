"""All that a fitted selector holds, and its work on new rows: predict, check, save and load."""
