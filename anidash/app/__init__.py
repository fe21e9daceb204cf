"""The dashboard: state that needs no browser, the widgets that show it, and the server."""
