"""The "Your data" page. The modules named `view` hold its widgets; the rest need no browser."""
