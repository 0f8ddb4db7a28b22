"""What people run. It imports the library, never the reverse."""
