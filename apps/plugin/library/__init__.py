"""What every format shares: the compiled chain, its tables, and the C interface to them."""
