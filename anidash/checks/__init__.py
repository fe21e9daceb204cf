"""What a table is checked for before training, and the validation that it calls for."""
