"""Stand-ins for other libraries, as thin layers over basketry."""
