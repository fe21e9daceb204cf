"""Files in and out: reading tables and prices, exporting CSV, writing a file whole."""
