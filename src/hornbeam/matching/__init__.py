"""Join plans, and the kernel that runs them."""
