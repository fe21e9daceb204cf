"""Arrays in, arrays out: networks, their training, resampling and the linear theory."""
