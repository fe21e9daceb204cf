"""Tables: reading them, encoding their columns, warning about them, and the examples."""
